package dev.hone.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UserDirectoryTest {
    @TempDir
    Path parent;

    private Path find() {
        return UserDirectory.find(List.of(parent));
    }

    @Test
    void isPrivateAndIsMadeAgainOnceCleared() throws IOException {
        Path first = find();
        assertThat(first).hasFileName("hone-" + Files.getAttribute(parent, "unix:uid"));
        assertThat(Files.getPosixFilePermissions(first)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
        Files.delete(first);
        assertThat(find()).isEqualTo(first).isDirectory();
    }

    @Test
    void namesThatAreTakenOrOpenArePassedOverForGood() throws IOException {
        Path open = find();
        Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path link = find();
        Files.createSymbolicLink(link, Files.move(link, parent.resolve("elsewhere")));
        Path file = find();
        Files.delete(file);
        Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        Path own = find();
        assertThat(List.of(open, link, file, own)).doesNotHaveDuplicates();

        Files.delete(open);
        assertThat(find()).isEqualTo(own);
    }

    @Test
    void anotherUsersDirectoryIsPassedOver() throws IOException {
        assumeTrue(Files.getAttribute(parent, "unix:uid").equals(0), "only root can give a file away");
        Path taken = Files.setAttribute(find(), "unix:uid", 12345);
        assertThat(find()).isNotEqualTo(taken).isDirectory();
    }

    @Test
    void aParentThatIsMissingOrLetsOthersRenameIsPassedOver() throws IOException {
        Path missing = parent.resolve("missing");
        Path open = Files.setAttribute(Files.createDirectory(parent.resolve("open")), "unix:mode", 0777);
        Path sticky = Files.setAttribute(Files.createDirectory(parent.resolve("sticky")), "unix:mode", 01777);
        assertThat(UserDirectory.find(List.of(missing, open, sticky))).hasParentRaw(sticky);
        assertThatThrownBy(() -> UserDirectory.find(List.of(missing, open)))
                .hasMessageContainingAll(missing.toString(), open.toString(), "Set TMPDIR");
    }
}
