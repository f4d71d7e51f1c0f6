package dev.hone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.node.toolchain.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs a copy of the scripts on a private PATH, where Java, Maven and apt are fakes that log their calls. */
@Timeout(60)
class LauncherTest {
    private static final String REAL_PROGRAMS =
            "bash cat cp cut dirname env find flock ln locale mkdir mv readlink rm sha1sum sleep sort stat tail touch xargs";
    private static final String TOOLCHAIN =
            "mlir-opt-22 mlir-translate-22 opt-22 llc-22 llvm-ifs-22 llvm-ar-22 llvm-objcopy-22 ld.lld-22";
    private static final String MAIN_SOURCE = "cli/src/main/java/Main.java";

    private record Result(int exitCode, String output, String errors) {}

    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path machine;

    private Path root;
    private Path bin;

    @BeforeEach
    void createMachine() throws IOException {
        machine = machine.toRealPath();
        root = machine.resolve("my hone");
        bin = Files.createDirectory(machine.resolve("bin"));
        for (String script : List.of(
                "hone",
                "hone-test",
                ".ci/run",
                "scripts/setup.sh",
                "scripts/build.sh",
                "scripts/launch.sh",
                "scripts/mvn")) {
            Files.createDirectories(root.resolve(script).getParent());
            Files.copy(Path.of("..", script), root.resolve(script), COPY_ATTRIBUTES);
        }
        for (String file : List.of("pom.xml", ".mvn/jvm.config", "configs/quick.toml", MAIN_SOURCE)) {
            write(root.resolve(file), "first");
        }
        for (String name : REAL_PROGRAMS.split(" ", -1)) {
            Files.copy(onRealPath(name), bin.resolve(name), COPY_ATTRIBUTES);
        }
        Files.createSymbolicLink(bin.resolve("java"), jdk("a-17", "17.0.15").resolve("bin/java"));
        jdk("b-25", "25.0.3");
        for (String name :
                (TOOLCHAIN + " shellcheck gcc ip g++ cmake make pkg-config chromium chromedriver").split(" ", -1)) {
            fake(name, "");
        }
        fake("id", "echo 0");
        fake("micromamba", "mkdir -p \"$5/bin\" && cp \"$HOME\"/bin/{ruff,mypy} \"$5/bin\"");
        fake("ruff", "");
        fake("mypy", "");
        fake("ldconfig", "echo libgomp.so.1");
        fake("mvn", """
                echo "Tests run: 1"
                for argument; do [[ $argument != -Dhone.launcher=* ]] || work=${argument#*=}; done
                [[ -n $work ]] || exit 0
                sleep "${BUILD_SECONDS:-0}"
                mkdir -p "$work/jars" "$work/hone-cli"
                cat cli/src/main/java/* > "$work/hone-cli/cli.jar"
                """);
        environment.putAll(Map.of("PATH", bin.toString(), "HOME", machine.toString(), "HONE_JDKS", machine + "/jvm"));
    }

    @Test
    void startsThroughALinkWithTheCallersDirectoryAndArguments() throws Exception {
        Path link = Files.createSymbolicLink(bin.resolve("hone"), root.resolve("hone"));
        Result result = finish(start(link, "check", "two words", ""));
        assertThat(result.output())
                .startsWith("25.0.3 in " + machine + " as UTF-8\n[--enable-native-access=ALL-UNNAMED]")
                .endsWith("[dev.hone.cli.Main][check][two words][]\nfirst");
        assertThat(result.exitCode()).isZero();
    }

    @Test
    void prefersJavaHomeUnlessItIsTooOld() throws Exception {
        environment.put("JAVA_HOME", jdk("c-26", "26").toString());
        assertThat(hone("check").output()).startsWith("26 ");
        environment.put("JAVA_HOME", machine + "/jvm/a-17");
        assertThat(hone("check").output()).startsWith("25.0.3 ");
    }

    @Test
    void mavenGetsAJdkThatCanBuildHone() throws Exception {
        fake("mvn", "echo \"$JAVA_HOME in $PWD\"");
        assertThat(finish(start(root.resolve("scripts/mvn"), "-Dquick", "package"))
                        .output())
                .isEqualTo("%s/jvm/b-25 in %s\n".formatted(machine, root));
        assertThat(calls("mvn")).containsExactly("mvn -Dquick package");
    }

    /** One category that names a missing locale would put Java's file names in ASCII. */
    @Test
    void onlyTheCharacterSetOfALocaleIsPassedOn() throws Exception {
        environment.putAll(Map.of("LANG", "C.UTF-8", "LC_TIME", "xx_XX", "LC_NUMERIC", "de_DE", "LANGUAGE", "de"));
        fake("mvn", "env");
        assertThat(finish(start(root.resolve("scripts/mvn")))
                        .output()
                        .lines()
                        .filter(line -> line.matches("(LC_|LANG).*")))
                .containsExactlyInAnyOrder("LANG=C", "LC_CTYPE=C.UTF-8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            jvm/b-25/bin/javac        | 0    | install openjdk-25-jdk-headless
            bin/mvn                   | 0    | apt-get install maven
            bin/llc-22 bin/apt-get    | 0    | cannot install llvm-22: this machine has no apt-get
            bin/ld.lld-22             | 1000 | sudo apt-get update && sudo apt-get install lld-22
            bin/mlir-opt-22           | 0    | cannot install mlir-22-tools: apt-get failed
            """)
    void saysWhatToDoAboutWhatIsMissing(String missing, int user, String message) throws Exception {
        fake("id", "echo " + user);
        fake("apt-get", "exit 100");
        for (String file : missing.split(" ", -1)) {
            Files.delete(machine.resolve(file));
        }
        Result result = hone("autotune", "kernels");
        assertThat(result.errors()).contains(message, "Without root: micromamba create");
        assertThat(result.output()).isEmpty();
        assertThat(result.exitCode()).isEqualTo(3);
    }

    @Test
    void rebuildsOnlyWhenMainSourcesChange() throws Exception {
        hone("check");
        write(root.resolve("cli/src/test/java/MainTest.java"), "test");
        Files.setLastModifiedTime(root.resolve(MAIN_SOURCE), FileTime.fromMillis(0));
        assertThat(hone("check").errors()).isEmpty();
        assertThat(calls("mvn")).singleElement().asString().contains("-Dquick");

        Files.setLastModifiedTime(write(root.resolve(MAIN_SOURCE), "FIRST"), FileTime.fromMillis(0));
        assertThat(hone("check").output()).endsWith("FIRST");
        write(root.resolve(MAIN_SOURCE), "first");

        Path added = write(root.resolve("cli/src/main/java/Other.java"), " second");
        assertThat(hone("check").output()).endsWith("first second");
        Files.delete(added);
        assertThat(hone("check").output()).endsWith("first");
        for (String file : List.of("configs/quick.toml", "workers/node/pom.xml", "workers/node/src/main/resources/a")) {
            write(root.resolve(file), "second");
            assertThat(hone("check").errors()).as(file).contains("building");
        }
        assertThat(root.resolve(".hone/builds").toFile().list()).hasSize(1);
    }

    @Test
    void aBuildComesWithItsStartUpCacheAndAnotherJdkGetsItsOwn() throws Exception {
        hone("doctor");
        assertThat(hone("check").output()).contains("[-XX:AOTCache=" + root.resolve(".hone/builds"));
        assertThat(calls("java")).hasSize(1);

        environment.put("JAVA_HOME", jdk("c-26", "26").toString());
        assertThat(hone("--help").output()).doesNotContain("AOTCache");
        assertThat(hone("check").errors()).contains("saving a start-up cache");
        assertThat(hone("--help").output()).contains("AOTCache");
        assertThat(calls("java")).hasSize(2);
    }

    @Test
    void aCacheThatCannotBeMadeIsNeitherUsedNorTriedAgain() throws Exception {
        environment.put("CACHE_FAILS", "1");
        hone("check");
        assertThat(hone("check").output()).endsWith("first").doesNotContain("AOTCache");
        assertThat(calls("java")).hasSize(1);
    }

    @Test
    void anArchiveSavesItsCachesElsewhereOrGoesWithout() throws Exception {
        Path launcher = Files.createDirectory(root.resolve("bin")).resolve("hone");
        Files.copy(Path.of("../packaging/bin/hone"), launcher, COPY_ATTRIBUTES);
        write(root.resolve("lib/hone-cli.jar"), "packed");
        String caches = machine.resolve(".cache/hone").toString();
        assertThat(finish(start(launcher, "check")).output())
                .contains("AOTCache=" + caches)
                .endsWith("packed");
        assertThat(finish(start(launcher, "autotune")).output()).contains("SharedArchiveFile=" + caches);
        assertThat(root.resolve(".hone")).doesNotExist();
        assertThat(root.resolve("lib").toFile().list()).hasSize(1);

        environment.put("XDG_CACHE_HOME", write(machine.resolve("a file"), "").toString());
        for (String command : List.of("check", "autotune")) {
            Result result = finish(start(launcher, command));
            assertThat(result.output()).endsWith("packed").doesNotContain("AOTCache", "SharedArchiveFile");
            assertThat(result.errors()).isEmpty();
        }
    }

    @Test
    void aFailedBuildRunsNoStaleJars() throws Exception {
        hone("check");
        write(root.resolve(MAIN_SOURCE), "broken");
        fake("mvn", "echo cannot find symbol; exit 1");
        Result result = hone("check");
        assertThat(result.errors()).contains("cannot find symbol", "build failed");
        assertThat(result.output()).isEmpty();
        assertThat(result.exitCode()).isEqualTo(3);
    }

    @Test
    void twoStartsShareOneBuild() throws Exception {
        environment.put("BUILD_SECONDS", "0.5");
        Process other = start(root.resolve("hone"), "check");
        assertThat(hone("check").output()).endsWith("first");
        assertThat(finish(other).output()).endsWith("first");
        assertThat(calls("mvn")).hasSize(1);
    }

    @Test
    void aRunningHoneKeepsItsJars() throws Exception {
        Process running = start(root.resolve("hone"), "check");
        assertThat(running.getInputStream().read()).isPositive();
        write(root.resolve(MAIN_SOURCE), "second");
        assertThat(hone("check").output()).endsWith("second");
        assertThat(finish(running).output()).endsWith("first");
    }

    @ParameterizedTest
    @CsvSource({
        "autotune kernels, 2",
        "--verbose run kernels, 2",
        "emit kernels, 2",
        "bundle kernels, 2",
        "import results.tar, 2",
        "export, 0",
        "compare 1 2, 0",
        "autotune --help, 0",
        "help run, 0",
        "check run, 0",
        "doctor, 0"
    })
    void installsOnlyForCommandsThatCompile(String arguments, int aptCalls) throws Exception {
        uninstall("llvm-ifs-22");
        assertThat(hone(arguments.split(" ")).exitCode()).isZero();
        assertThat(calls("apt-get")).hasSize(aptCalls);
    }

    @Test
    void installsWhatIsMissingThroughSudo() throws Exception {
        uninstall("mlir-translate-22", "ldconfig");
        fake("ldconfig", "echo libc.so.6");
        fake("id", "echo 1000");
        fake("sudo", "exec \"$@\"");
        Result result = hone("run", "kernels");
        assertThat(result.errors()).contains("installing mlir-22-tools libgomp1");
        assertThat(result.output()).startsWith("25.0.3 ");
        assertThat(calls("sudo").getFirst()).contains(" update");
        assertThat(calls("sudo").getLast()).endsWith("recommends mlir-22-tools libgomp1");
    }

    @Test
    void leavesAnotherToolchainAlone() throws Exception {
        uninstall(TOOLCHAIN.split(" "));
        environment.put("HONE_LLVM", machine.toString());
        assertThat(hone("autotune", "kernels").exitCode()).isZero();
        assertThat(calls("apt-get")).isEmpty();
    }

    @Test
    void whereAptLacksTheToolchainTheRecipesAreThoseOfDoctor() throws Exception {
        uninstall((TOOLCHAIN + " ldconfig").split(" "));
        fake("ldconfig", "echo libc.so.6");
        fake("apt-get", "[[ $* != *install* ]] || { echo E: Unable to locate package mlir-22-tools; exit 100; }");
        Result result = hone("autotune", "kernels");
        assertThat(result.errors()).contains("Unable to locate").endsWith(Toolchain.MEND.indent(2));
        assertThat(result.exitCode()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"22.1.2, false", "21.1.8, true", "23.1.0, true", "220.1.0, true"})
    void programsWithNoSuffixServeIfTheyAreOfTheRelease(String version, boolean installs) throws Exception {
        uninstall(TOOLCHAIN.split(" "));
        fake("llc", "echo Debian LLVM version 14.0.6");
        Path conda = unsuffixedToolchain(machine.resolve("my env"), version);
        environment.put("PATH", bin + ":" + conda.resolve("bin"));
        Result result = hone("autotune", "kernels");
        assertThat(result.errors().contains("installing mlir-22-tools llvm-22 lld-22"))
                .isEqualTo(installs);
        assertThat(calls("apt-get")).hasSize(installs ? 2 : 0);
        assertThat(result.exitCode()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"autotune, libc.so.6", "doctor, libc.so.6", "autotune, libgomp.so.1"})
    void findsAllThatTheRecipeWithoutRootInstalls(String command, String systemLibrary) throws Exception {
        Path prefix = machine.resolve(".local/share/hone/toolchain-22");
        assertThat(Toolchain.MEND).contains(" -p ~/" + machine.relativize(prefix) + " ");
        uninstall(TOOLCHAIN.split(" "));
        unsuffixedToolchain(prefix, "22.1.2");
        Path openMp = write(prefix.resolve("lib/libgomp.so.1"), "");
        Files.move(bin.resolve("mvn"), prefix.resolve("bin/mvn"));
        Path jdk = Files.move(machine.resolve("jvm/b-25"), prefix.resolve("lib/jvm"));
        program(jdk.resolve("bin/java"), "echo \"$JAVA_HOME,$HONE_LLVM,$LD_LIBRARY_PATH\"");
        environment.remove("HONE_JDKS");
        environment.put("LD_LIBRARY_PATH", "/mine");
        fake("ldconfig", "echo " + systemLibrary);
        fake("id", "echo 1000");

        Path links = root.resolve(".hone/openmp");
        boolean lent = !systemLibrary.equals("libgomp.so.1");
        assertThat(hone(command).output()).isEqualTo("%s,%s,/mine%s\n".formatted(jdk, prefix, lent ? ":" + links : ""));
        if (lent) {
            assertThat(links.resolve("libgomp.so.1").toRealPath()).isEqualTo(openMp);
        }
        assertThat(calls("apt-get")).isEmpty();
    }

    @Test
    void anOpenMpOnTheLoadersPathServes() throws Exception {
        uninstall("ldconfig");
        fake("ldconfig", "echo libc.so.6");
        environment.put(
                "LD_LIBRARY_PATH",
                "/none:" + write(machine.resolve("gcc/libgomp.so.1"), "").getParent());
        assertThat(hone("autotune", "kernels").exitCode()).isZero();
        assertThat(calls("apt-get")).isEmpty();
    }

    @Test
    void otherScriptsCanInstallNamedPackages() throws Exception {
        uninstall("gcc");
        fake("dpkg-query", "[[ -e $HOME/bin/$3 ]] && echo installed");
        Path script = program(root.resolve("bench/run"), """
                source "$(dirname "$0")/../scripts/setup.sh"
                ensure_packages shellcheck gcc
                """);
        assertThat(finish(start(script))).isEqualTo(new Result(0, "", "hone: installing gcc with apt-get\n"));
    }

    @Test
    void continuousIntegrationLintsScriptsThenBuildsFromNothing() throws Exception {
        uninstall("shellcheck", "gcc");
        Result result = finish(start(root.resolve(".ci/run"), "-Dtest=One"));
        assertThat(result.errors()).contains("installing shellcheck gcc libc6-dev");
        assertThat(result.output()).contains("Tests run: 1");
        assertThat(calls("shellcheck").getFirst().split(" "))
                .contains("./hone", "./hone-test", "./.ci/run", "./scripts/setup.sh", "./scripts/build.sh");
        assertThat(calls("mvn").getFirst()).endsWith("clean verify -Dtest=One").doesNotContain("quick", "quiet");

        assertThat(calls("ruff")).hasSize(2);
        assertThat(calls("mypy")).hasSize(1);

        fake("shellcheck", "exit 1");
        assertThat(finish(start(root.resolve(".ci/run"))).exitCode()).isNotZero();
    }

    @Test
    void pythonToolsAreInstalledOnceOrTheInstallerIsAskedFor() throws Exception {
        assertThat(finish(start(root.resolve("hone-test"))).errors()).contains("ruff", "with micromamba");
        uninstall("micromamba");
        assertThat(finish(start(root.resolve("hone-test"))).exitCode()).isZero();
        Files.delete(root.resolve(".hone/python/hone-packages"));
        Result result = finish(start(root.resolve("hone-test")));
        assertThat(result.exitCode()).isEqualTo(3);
        assertThat(result.errors()).contains("needs micromamba, mamba or conda");
    }

    /** A JDK whose java describes its call, waits for the end of its input, and then prints its jars. */
    private Path jdk(String name, String version) throws IOException {
        Path home = machine.resolve("jvm").resolve(name);
        write(home.resolve("release"), "JAVA_VERSION=\"" + version + "\"\n");
        program(home.resolve("bin/javac"), "");
        program(home.resolve("bin/java"), "version=" + version + "\n" + """
                if [[ $* == *AOTMode=create* ]]; then
                    echo "java saves a cache" >> "$HOME/calls"
                    for argument; do [[ $argument != -XX:AOTCache=* ]] || echo classes > "${argument#*=}"; done
                    exit "${CACHE_FAILS:-0}"
                fi
                echo "$version in $PWD as $(locale charmap)"
                printf '[%s]' "$@"
                echo
                cat
                while [[ $1 != -cp ]]; do shift; done
                cat "${2%%:*}"
                """);
        return home;
    }

    private static Path unsuffixedToolchain(Path prefix, String version) throws IOException {
        for (String name : Toolchain.PROGRAMS) {
            program(
                    prefix.resolve("bin").resolve(name),
                    "echo " + (name.equals("ld.lld") ? "LLD " : "LLVM version ") + version);
        }
        return prefix;
    }

    private void fake(String name, String body) throws IOException {
        program(bin.resolve(name), "echo \"" + name + " $*\" >> \"$HOME/calls\"\n" + body);
    }

    /** Moves fakes to where the fake apt-get finds them. */
    private void uninstall(String... names) throws IOException {
        Path packaged = Files.createDirectory(machine.resolve("packaged"));
        for (String name : names) {
            Files.move(bin.resolve(name), packaged.resolve(name));
        }
        fake("apt-get", "[[ $* != *install* ]] || mv \"$HOME\"/packaged/* \"$HOME/bin\"; echo unpacking");
    }

    private List<String> calls(String name) throws IOException {
        return Files.readAllLines(machine.resolve("calls")).stream()
                .filter(call -> call.startsWith(name + " "))
                .toList();
    }

    private Result hone(String... arguments) throws Exception {
        return finish(start(root.resolve("hone"), arguments));
    }

    private Process start(Path script, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.addFirst(script.toString());
        ProcessBuilder builder = new ProcessBuilder(command).directory(machine.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder.start();
    }

    private static Result finish(Process process) throws Exception {
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), output, errors);
    }

    private static Path program(Path file, String body) throws IOException {
        write(file, "#!/usr/bin/env bash\n" + body);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private static Path onRealPath(String name) {
        return Stream.of(System.getenv("PATH").split(":"))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow();
    }
}
