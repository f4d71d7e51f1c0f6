package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.node.cluster.Certificates;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "certs", description = "Create the keys for a cluster.")
final class CertsCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "Where the keys go. Give it to --tls on every host.")
    Path directory;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        LocalDate expiry = LocalDate.ofInstant(Certificates.create(directory), ZoneOffset.UTC);
        ObjectNode document =
                Terminal.object().put("directory", directory.toString()).put("expires", expiry.toString());
        Certificates.FILES.forEach(document.putArray("files")::add);
        terminal.print(
                document,
                "Wrote %s in %s, valid until %s.%nCopy the directory to each host, and name it with --tls. Whoever can read it can run code on the workers.%n"
                        .formatted(String.join(", ", Certificates.FILES), directory, expiry));
        return 0;
    }
}
