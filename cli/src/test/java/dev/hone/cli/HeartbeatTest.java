package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PipedReader;
import java.io.PipedWriter;
import java.io.PrintWriter;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HeartbeatTest {
    @Test
    @Timeout(60)
    void aSilentStepIsNamedAgainAndAgain() throws IOException {
        PipedWriter pipe = new PipedWriter();
        BufferedReader lines = new BufferedReader(new PipedReader(pipe, 1 << 20));
        try (Heartbeat heartbeat = new Heartbeat(new PrintWriter(pipe, true), "planning", Duration.ofMillis(20))) {
            assertThat(lines.readLine()).matches("still planning, after \\d+ s");
            assertThat(lines.readLine()).startsWith("still planning");

            heartbeat.pause();
            heartbeat.say("paused");
            heartbeat.resume("cleaning up");
            assertThat(lines.lines()
                            .dropWhile(line -> !line.equals("paused"))
                            .skip(1)
                            .findFirst())
                    .get()
                    .asString()
                    .startsWith("still cleaning up");
        }
    }
}
