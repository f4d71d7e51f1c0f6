package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.node.toolchain.Toolchain;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the scripts install, and when. */
class SetupTest extends FakeMachine {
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
        assertThat(result.errors()).contains("Unable to locate").endsWith(Toolchain.INSTALL_HINT.indent(2));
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
        assertThat(Toolchain.INSTALL_HINT).contains(" -p ~/" + machine.relativize(prefix) + " ");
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
}
