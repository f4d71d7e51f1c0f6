package dev.hone.cli;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the scripts pick a JDK, build Hone and start it. */
class LauncherTest extends FakeMachine {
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
}
