-- SHA-256 of what is written out again. A row of an older format has none.
ALTER TABLE exports ADD COLUMN digest TEXT;
ALTER TABLE winners ADD COLUMN mlir_digest TEXT;

-- Whether the run tuned for another device, and only found this one's winner out of date.
ALTER TABLE standings ADD COLUMN other_device INTEGER NOT NULL DEFAULT 0;

-- The rule that chose the winner among its ties. A row of an older format has none.
ALTER TABLE winners ADD COLUMN rule TEXT;

-- Tells one run's finals apart. Rows of an older format have none.
ALTER TABLE finals ADD COLUMN serial INTEGER;
CREATE INDEX finals_by_partner ON finals (partner);

-- Formats 1 and 2 had no confidence intervals.
UPDATE winners SET (low_ns, high_ns) = (SELECT median_ns, median_ns FROM finals WHERE id = final) WHERE low_ns IS NULL;
UPDATE standings SET (low_ns, high_ns) = (SELECT median_ns, median_ns FROM finals WHERE id = final) WHERE low_ns IS NULL;

-- A library that was stored without a description of its functions cannot be written out. Its winners stay.
DELETE FROM export_files WHERE device NOT IN (SELECT device FROM export_files WHERE path = 'parts/api.json');
DELETE FROM exports WHERE device NOT IN (SELECT device FROM export_files);

-- A winner's profile, with a row for each stage in the order of the code. The lines are JSON arrays.
-- A function's only stage has no time of its own, and a row whose work is unknown has no bytes.
CREATE TABLE stages (
    kernel TEXT NOT NULL,
    shape TEXT NOT NULL,
    device TEXT NOT NULL,
    trial TEXT NOT NULL,
    position INTEGER NOT NULL,
    description TEXT NOT NULL,
    lines TEXT NOT NULL,
    call_lines TEXT NOT NULL,
    result TEXT NOT NULL,
    unscheduled TEXT,
    runs REAL NOT NULL,
    time_ns REAL,
    operations REAL,
    bytes INTEGER,
    first_bytes INTEGER,
    doubles INTEGER,
    PRIMARY KEY (kernel, shape, device, trial, position)
) STRICT;

-- What one job found of ranged candidates at one exact size. Both JSON objects go by the keys of their trials.
CREATE TABLE size_results (
    run INTEGER NOT NULL REFERENCES runs,
    kernel TEXT NOT NULL,
    device TEXT NOT NULL,
    size TEXT NOT NULL,
    checks TEXT NOT NULL CHECK (checks IN ('ALL', 'BOUNDS')),
    times TEXT NOT NULL,
    failures TEXT NOT NULL
) STRICT;

CREATE INDEX size_results_by_kernel ON size_results (kernel, device);

-- The parts of a range's winner, as JSON. That winner's trial stands for all of them together.
CREATE TABLE splits (
    trial TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    split TEXT NOT NULL,
    PRIMARY KEY (trial, run)
) STRICT;
