package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import com.google.common.io.MoreFiles;
import dev.hone.model.HoneException;
import dev.hone.model.LibraryName;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.tuner.output.OutputDirectory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;

/**
 * Brings a directory up to date with a database's libraries, in one {@link OutputDirectory#commit}. The directory may hold
 * winners that the database knows nothing of, as when that was emptied or replaced, and those are not given up unasked.
 *
 * @param prunes picks the unknown winners that may be given up
 */
public record ExportFolder(ResultsDatabase database, Path directory, Predicate<Subject> prunes) {
    static final String MLIR = "mlir";

    private static final Pattern PLAIN_PATH = Pattern.compile("([^/.\\x00][^/\\x00]*/)?[^/.\\x00][^/\\x00]*");

    /**
     * What a write did beside the expected.
     *
     * @param dropped the winners that the directory held, and holds no longer
     * @param kept the devices that the database knows nothing of, whose folders stay as they are
     */
    public record Result(List<Subject> dropped, List<String> kept, Optional<Path> report) {
        /** Less those about winners whose loss the caller explains itself. */
        public List<String> warnings(Predicate<Subject> explained) {
            return Stream.concat(
                            dropped.stream()
                                    .filter(explained.negate())
                                    .map(subject ->
                                            "%s on %s is no longer exported, since the database has no library with it"
                                                    .formatted(subject, subject.device())),
                            kept.stream()
                                    .map(
                                            "the library for %s is from another database, so it is left as it is and may be out of date; tune for that device again, or delete its folder"
                                                    ::formatted))
                    .toList();
        }
    }

    /** Whether the directory's manifest lists a winner that the database knows nothing of. */
    public boolean holdsUnknownWinners() {
        return OutputDirectory.locked(
                directory, out -> !Manifest.subjects(listed(out)).stream().allMatch(database::accountsFor));
    }

    /** Before a stored library is replaced, while it can still show which of an earlier release's files are unedited. */
    public void adopt() {
        OutputDirectory.locked(directory, this::adoptIn);
    }

    /** Returns the stored exports. */
    private List<Export> adoptIn(OutputDirectory out) throws IOException {
        List<Export> stored = database.exports();
        Adoption.run(out, stored);
        return stored;
    }

    /**
     * Changes nothing if a file is in the way, an unknown winner would be lost, or the disk is full.
     *
     * @param selection gives the exports to write, from those that are stored once the directory is locked
     * @param report without one, a report that the new manifest would outdate is removed
     */
    public Result write(UnaryOperator<List<Export>> selection, Optional<byte[]> report) {
        return OutputDirectory.locked(directory, out -> {
            List<Export> exports = selection.apply(adoptIn(out));
            Update update = new Update(out);
            exports.forEach(update::replace);
            return update.commit(report);
        });
    }

    private final class Update {
        private final OutputDirectory out;

        /** The present manifest's entries by device, less the devices that have been dealt with. */
        private final Map<String, List<ObjectNode>> others;

        private final List<OutputDirectory.File> files = new ArrayList<>();
        private final List<ObjectNode> entries = new ArrayList<>();
        private final Set<String> obsolete = new TreeSet<>();
        private final List<Subject> dropped = new ArrayList<>();
        private final List<String> kept = new ArrayList<>();

        Update(OutputDirectory out) throws IOException {
            this.out = out;
            others = Manifest.byDevice(listed(out));
        }

        void replace(Export export) {
            String device = export.device().name();
            LibraryName name = LibraryFiles.name(export);
            List<Subject> held = new ArrayList<>(out.winners(device + "/" + name.shared()));
            held.removeAll(Manifest.subjects(Manifest.entries(export)));
            dropped.addAll(held);
            others.remove(device);
            files.addAll(files(export));
            entries.addAll(Manifest.entries(export));
            retire(device, name);
        }

        private void keepOrRemove(String device, List<ObjectNode> own) {
            LibraryName name = Manifest.libraryName(own.getFirst());
            if (!Files.exists(out.resolve(device).resolve(name.shared()))) {
                retire(device, name);
            } else if (Manifest.subjects(own).stream().allMatch(this::mayDrop)) {
                dropped.addAll(Manifest.subjects(own));
                retire(device, name);
            } else {
                kept.add(device);
                entries.addAll(own);
            }
        }

        /** Files of the library's other names stay. */
        private void retire(String device, LibraryName name) {
            obsolete.addAll(paths(device, name));
            out.written().stream()
                    .filter(path -> path.startsWith(device + "/" + MLIR + "/") && isPlain(path))
                    .forEach(obsolete::add);
        }

        private boolean mayDrop(Subject subject) {
            return prunes.test(subject) || database.accountsFor(subject);
        }

        Result commit(Optional<byte[]> report) throws IOException {
            refuseToLose(dropped.stream().filter(subject -> !mayDrop(subject)).toList());
            others.forEach(this::keepOrRemove);
            entries.sort(Comparator.comparing(Manifest::device));
            OutputDirectory.File manifest = new OutputDirectory.File(
                    Manifest.FILE_NAME, Manifest.of(entries).getBytes(StandardCharsets.UTF_8));
            Optional<Path> page = Optional.empty();
            if (report.isPresent()) {
                files.add(ReportFile.place(out, report.get()));
                page = Optional.of(out.resolve(files.getLast().path()));
            }
            if (report.isPresent() || !out.isCurrent(manifest)) {
                obsolete.addAll(ReportFile.NAMES);
            }
            files.add(manifest);
            files.forEach(file -> obsolete.remove(file.path()));
            Adoption.ofTorn(out, files);
            out.commit(files, obsolete);
            return new Result(dropped, kept, page);
        }
    }

    private static List<ObjectNode> listed(OutputDirectory out) throws IOException {
        return out.read(Manifest.FILE_NAME).flatMap(Manifest::parse).orElse(List.of());
    }

    private void refuseToLose(List<Subject> unknown) {
        if (!unknown.isEmpty()) {
            throw HoneException.input("""
                    nothing in %s is replaced, since it holds winners that %s does not have:
                      %s
                    Tune those too, or add their database with `hone results merge`. To discard them, run `hone export --prune` with this --db and --out.""".formatted(
                            directory,
                            database.file(),
                            unknown.stream()
                                    .map(subject -> subject + " on " + subject.device())
                                    .collect(joining("\n  "))));
        }
    }

    /** Those that are written out, by their paths in the directory. */
    static List<OutputDirectory.File> files(Export export) {
        String shared = LibraryFiles.name(export).shared();
        return export.files().entrySet().stream()
                .filter(file -> !file.getKey().startsWith(Export.UNPUBLISHED))
                .map(file -> new OutputDirectory.File(
                        plain(export.device().name()) + "/" + plain(file.getKey()),
                        file.getValue(),
                        file.getKey().equals(shared) ? Manifest.subjects(Manifest.entries(export)) : List.of()))
                .toList();
    }

    /** Of the files that bear a library's name. */
    static List<String> paths(String device, LibraryName name) {
        return LibraryFiles.names(name).stream()
                .map(file -> device + "/" + file)
                .toList();
    }

    /** Whether a path is that of a file inside a device's folder. */
    static boolean isPlain(String path) {
        int slash = path.indexOf('/');
        return slash > 0
                && PLAIN_PATH.matcher(path.substring(0, slash)).matches()
                && PLAIN_PATH.matcher(path.substring(slash + 1)).matches();
    }

    /** The paths come from a database, which may be somebody else's. */
    private static String plain(String path) {
        if (!PLAIN_PATH.matcher(path).matches()) {
            throw HoneException.environment("the database is damaged: it would export a file to '%s'".formatted(path));
        }
        return path;
    }

    public Path library(Export export) {
        return directory.resolve(
                export.device().name(), LibraryFiles.name(export).shared());
    }

    /** What the user should know about an export that has been written. */
    public List<String> cautions(Export export) {
        Path own = library(export);
        List<String> cautions = new ArrayList<>();
        if (!LibraryFiles.isChecked(export)) {
            cautions.add(
                    "%s has not been run: the machine that linked it lacks its device. Each winner passed its checks on that device, but the linked library is unchecked"
                            .formatted(own));
        }
        Path folder = directory.resolve(export.device().name());
        for (Path file : ImmutableList.sortedCopyOf(Uncheck.apply(MoreFiles::listFiles, folder))) {
            String name = file.getFileName().toString();
            if (name.matches("lib.+\\.so")
                    && !file.equals(own)
                    && Files.exists(folder.resolve(name.replaceAll("^lib|\\.so$", "") + ".h"))) {
                cautions.add("%s is from an export under another name, and is not kept up to date".formatted(file));
            }
        }
        return cautions;
    }
}
