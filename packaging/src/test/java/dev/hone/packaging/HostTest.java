package dev.hone.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The archive on unusual hosts. Mounts exist only in a private namespace, where the test's directory is /mnt. */
@Timeout(300)
class HostTest {
    private static final String TUNE = "bin/hone autotune --profile brief.toml --trials 1 --no-roofline ";

    @TempDir
    static Path directory;

    private record Result(int exitCode, String out, String err) {
        String succeeds() {
            assertThat(exitCode).as("%s%s", out, err).isZero();
            return out;
        }

        void blames(String temporary, String problem) {
            assertThat(exitCode).as("%s%s", out, err).isEqualTo(3);
            assertThat(err.lines().filter(line -> !line.startsWith("[-")))
                    .containsExactly(
                            "error: the temporary directory " + temporary + " " + problem,
                            "Set TMPDIR to a writable directory that has room and allows running code.");
        }
    }

    @BeforeAll
    static void unpack() throws Exception {
        run("tar", "-xf", System.getProperty("hone.archive"), "--strip-components=1")
                .succeeds();
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.writeString(directory.resolve("brief.toml"), "trial_time = '2ms'\nfinals_time = '2ms'\n");
        Files.writeString(directory.resolve("small.tensor"), "func halve(x: f32[64]) -> f32[64] { return x * 0.5 }");
        Files.writeString(
                directory.resolve("large.tensor"), "func square(x: f32[2000000]) -> f32[2000000] { return x * x }");
    }

    @Test
    void aLocaleWithItsOwnDigitsTunesAndStoresTheSameKeys() throws Exception {
        String tune = TUNE + "small.tensor --out locale --json";
        assertThat(measured(shell(locale("fa_IR", "UTF-8") + tune))).isOne();
        assertThat(measured(shell("LC_ALL=C " + tune))).isZero();
    }

    @Test
    void codeIsTheSameInEveryLocale() throws Exception {
        String emit = "bin/hone emit kernels/linear.tensor --kernel gemm";
        String plain = shell("LC_ALL=C " + emit).succeeds();
        assertThat(plain).contains("256");
        for (String setting : List.of(
                locale("ar_EG", "ISO-8859-6"),
                locale("tr_TR", "ISO-8859-9"),
                "JAVA_TOOL_OPTIONS='-Duser.language=th -Duser.country=TH -Duser.variant=TH' ")) {
            assertThat(shell(setting + emit).succeeds()).as(setting).isEqualTo(plain);
        }
    }

    @Test
    void tmpdirStandsInForATmpThatIsOfNoUse() throws Exception {
        assertThat(measured(mounted("mount -t tmpfs -o ro,noexec,size=4k tmpfs /tmp; mkdir 'my tmp'; TMPDIR='my tmp' "
                        + TUNE + "small.tensor --out moved --json")))
                .isOne();
        assertThat(directory.resolve("my tmp")).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "noexec, does not allow running code (it is mounted noexec)",
        "ro, cannot be written to (Read-only file system)",
        "size=64k, is full (No space left on device)"
    })
    void aTmpThatIsOfNoUseIsNamedAndTheDatabaseIsNot(String options, String problem) throws Exception {
        mounted("mount -t tmpfs -o " + options + " tmpfs /tmp; : >empty.db; bin/hone results --db empty.db")
                .blames("/tmp", problem);
    }

    @Test
    void aMissingTmpdirIsNamedByTheCommandsThatNeedIt() throws Exception {
        Path missing = directory.resolve("missing");
        shell("export TMPDIR='" + missing + "'; bin/hone --version; " + TUNE + "small.tensor --out unused")
                .blames(missing.toString(), "does not exist");
    }

    @Test
    void aTmpThatFillsUpIsNoCandidatesFault() throws Exception {
        mounted("mount -t tmpfs -o size=6m tmpfs /tmp; " + TUNE + "large.tensor --out filled")
                .blames("/tmp", "is full (No space left on device)");
        try (Handle database = Jdbi.open("jdbc:sqlite:" + directory.resolve("filled/results.db"))) {
            assertThat(database.createQuery("SELECT key FROM trials")
                            .mapTo(String.class)
                            .list())
                    .isEmpty();
            database.execute("CREATE TABLE ballast AS SELECT zeroblob(12000000)");
        }
        mounted("mount -t tmpfs -o size=6m tmpfs /tmp; bin/hone results --db filled/results.db")
                .blames("/tmp", "has no room for a copy of filled/results.db");
    }

    @Test
    void uidsWithNoAccountOrHomeEachHaveTheirOwnLocks() throws Exception {
        assumeTrue(isRoot(), "only root can become another user");
        String as = "setpriv --reuid %1$d --regid %1$d --clear-groups env HOME=/nonexistent ";
        Result result = mounted("mount -t tmpfs tmpfs /tmp; mount -t tmpfs tmpfs /dev/shm; "
                + as.formatted(12345) + TUNE + "small.tensor --out /tmp/out; "
                + as.formatted(12346) + "TMPDIR=/dev/shm bin/hone doctor; stat -c '%n %u %a' /dev/shm/*");
        assertThat(result.succeeds())
                .contains("Measured 1 new candidate", "ready: a kernel was compiled")
                .endsWith("\n/dev/shm/hone-12345 12345 700\n/dev/shm/hone-12346 12346 700\n");
    }

    private static int measured(Result result) throws IOException {
        return new ObjectMapper()
                .readTree(result.succeeds())
                .requiredAt("/winners/0/measured_now")
                .intValue();
    }

    /** Compiles a locale, and returns the assignments that select it for a command. */
    private static String locale(String name, String characters) throws Exception {
        run("localedef", "-i", name, "-f", characters, "./" + name).succeeds();
        String setting = "LOCPATH=$PWD LC_ALL=" + name + " ";
        assertThat(shell(setting + "locale charmap").succeeds()).isEqualTo(characters + "\n");
        return setting;
    }

    private static boolean isRoot() throws IOException {
        return Files.getAttribute(directory, "unix:uid").equals(0);
    }

    private static Result mounted(String script) throws Exception {
        String flags = isRoot() ? "-m" : "-rm";
        String enter = "mount --bind . /mnt; cd /mnt; unset TMPDIR; ";
        Result allowed = run("unshare", flags, "bash", "-ec", enter);
        assumeTrue(allowed.exitCode() == 0, "needs the right to make mount namespaces: " + allowed.err());
        return run("unshare", flags, "bash", "-ec", enter + script);
    }

    private static Result shell(String script) throws Exception {
        return run("bash", "-ec", script);
    }

    private static Result run(String... command) throws Exception {
        Path errors = directory.resolve("errors");
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(directory.toFile()).redirectError(errors.toFile());
        // Saving a start-up cache would take longer than it gains.
        builder.environment().put("XDG_CACHE_HOME", "/dev/null");
        Process process = builder.start();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), out, new String(Files.readAllBytes(errors), UTF_8));
    }
}
