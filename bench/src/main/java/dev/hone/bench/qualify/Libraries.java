package dev.hone.bench.qualify;

import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.LibraryName;
import dev.hone.node.LibraryLinker;
import dev.hone.node.toolchain.Compiler;
import dev.hone.tuner.bundle.Archive;
import dev.hone.tuner.bundle.Packer;
import dev.hone.tuner.export.LibraryLayout;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Links the libraries that an archive carries, since the node has no linker. */
record Libraries(Compiler compiler, Device device, Archive archive, Path scratch) {
    private static final LibraryName NAME = LibraryName.DEFAULT;

    /** One of the default configurations, and the C program that calls it. */
    void addDefaults(List<Plan> plans, Path caller) throws IOException {
        Path folder = add(
                QualificationManifest.LIBRARY,
                plans.stream()
                        .map(plan -> member(plan, plan.space().defaults()))
                        .toList());
        Path program = folder.resolve("caller");
        String vendor = device.family().toUpperCase(Locale.ROOT);
        List<String> command = new ArrayList<>(List.of("cc", "-O1", "-DON_" + vendor, "-I" + folder, "-L" + folder));
        command.addAll(List.of(caller.toString(), "-l" + NAME, "-ldl", "-Wl,-rpath,$ORIGIN", "-o", program.toString()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String said = process.inputReader().readAllAsString();
        if (process.onExit().join().exitValue() != 0) {
            throw HoneException.environment("cc did not compile " + caller + ":\n" + said);
        }
        archive.add(QualificationManifest.C_CALLER, program);
    }

    /**
     * Any candidate may win, so each is in a library. The n-th library has the n-th of every shape. Returns the folders, by
     * the case and the configuration.
     */
    Map<String, Map<String, String>> addCandidates(List<Packer.Share> shares) throws IOException {
        Map<String, Map<String, String>> folders = new LinkedHashMap<>();
        int maxCandidates = shares.stream()
                .mapToInt(share -> share.candidates().size())
                .max()
                .orElse(0);
        for (int index = 0; index < maxCandidates; index++) {
            String folder = "candidates/" + index;
            List<LibraryLayout.Member> members = new ArrayList<>();
            for (Packer.Share share : shares) {
                if (index < share.candidates().size()) {
                    Configuration configuration = share.candidates().get(index);
                    members.add(member(share.plan(), configuration));
                    folders.computeIfAbsent(share.plan().subject().toString(), _ -> new LinkedHashMap<>())
                            .put(configuration.toString(), folder);
                }
            }
            add(folder, members);
        }
        return folders;
    }

    private static LibraryLayout.Member member(Plan plan, Configuration configuration) {
        return new LibraryLayout.Member(plan, plan.candidate(configuration));
    }

    /** Returns a directory with all of the library's files. */
    private Path add(String folder, List<LibraryLayout.Member> members) throws IOException {
        LibraryLayout layout = new LibraryLayout(members, NAME);
        Path directory = Files.createTempDirectory(scratch, "library");
        Map<String, byte[]> files = layout.files(new LibraryLinker(compiler, directory).link(layout.library(), device));
        for (String name : List.of(NAME.shared(), NAME.python(), NAME.header())) {
            archive.add(folder + "/" + name, Files.write(directory.resolve(name), files.get(name)));
        }
        return directory;
    }
}
