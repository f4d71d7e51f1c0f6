package dev.hone.results;

import dev.hone.model.HoneException;
import dev.hone.model.TemporaryDirectory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.jdbi.v3.core.ConnectionException;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.HandleConsumer;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConfig.TransactionMode;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteJDBCLoader;
import org.sqlite.SQLiteOpenMode;
import org.sqlite.core.DB;

/** Connects to SQLite. Each connection that it returns has this release's schema. */
final class Connections {
    private static final int BUSY_MILLISECONDS = 60_000;

    private Connections() {}

    /** A transaction takes the lock for writing as it begins, since SQLite does not wait for it half way through one. */
    static Handle writable(Path file, boolean creates) {
        return prepared(
                connect(file, creates, TransactionMode.IMMEDIATE),
                handle -> Migrations.apply(handle, file, Migrations.SCRIPTS));
    }

    /** To a temporary copy, which SQLite deletes. */
    static Handle copy(Path file) {
        try (Handle original = connect(file, false, TransactionMode.DEFERRED)) {
            return prepared(Jdbi.open("jdbc:sqlite:"), copy -> {
                // The transaction waits for a writer, and keeps the next one out while the pages are read.
                original.useTransaction(_ -> {
                    Migrations.version(original, file, Migrations.SCRIPTS);
                    restore(copy, file);
                    // The driver reports only the errors of the file that it reads, and leaves a failed copy empty.
                    if (pages(copy) < pages(original)) {
                        throw TemporaryDirectory.unusable("has no room for a copy of " + file);
                    }
                });
                Migrations.apply(copy, file, Migrations.SCRIPTS);
                copy.execute("PRAGMA query_only = true");
            });
        }
    }

    private static long pages(Handle handle) {
        return handle.createQuery("PRAGMA page_count").mapTo(long.class).one();
    }

    private static void restore(Handle copy, Path file) {
        try {
            DB database = copy.getConnection().unwrap(SQLiteConnection.class).getDatabase();
            int code = database.restore("main", file.toAbsolutePath().toString(), null);
            if (code != SQLiteErrorCode.SQLITE_OK.code) {
                throw DB.newSQLException(code, "copying it to the temporary directory");
            }
        } catch (SQLException error) {
            throw new ConnectionException(error);
        }
    }

    private static Handle connect(Path file, boolean creates, TransactionMode mode) {
        if (Files.isDirectory(file)) {
            throw HoneException.environment(file + " is a directory; name a results database, such as "
                    + file.resolve(ResultsDatabase.FILE_NAME));
        }
        if (!creates && !Files.exists(file)) {
            throw HoneException.environment(
                    "there is no results database at " + file + "; `hone autotune` makes one, and --db names another");
        }
        loadLibrary();
        if (Files.exists(file)) {
            refuseEarly(file);
        }
        SQLiteConfig config = new SQLiteConfig();
        config.enforceForeignKeys(true);
        config.setBusyTimeout(BUSY_MILLISECONDS);
        config.setTransactionMode(mode);
        if (!creates) {
            config.resetOpenMode(SQLiteOpenMode.CREATE);
        }
        return Jdbi.open(url(file), config.toProperties());
    }

    /** The driver unpacks SQLite into a temporary file, and would report a failure to do so as one of the database. */
    private static void loadLibrary() {
        System.setProperty("org.sqlite.tmpdir", TemporaryDirectory.path().toString());
        try {
            SQLiteJDBCLoader.initialize();
        } catch (Exception error) {
            TemporaryDirectory.check();
            throw HoneException.environment(
                    "cannot load SQLite from %s: %s".formatted(TemporaryDirectory.path(), error.getMessage()));
        }
    }

    /**
     * An ordinary connection applies the journal that a killed writer left, which would change a file that is about to
     * be refused. This one reads the header alone, with no lock.
     */
    private static void refuseEarly(Path file) {
        SQLiteConfig config = new SQLiteConfig();
        config.setReadOnly(true);
        try (Handle handle = Jdbi.open(url(file) + "?immutable=1", config.toProperties())) {
            Migrations.refuseNewer(handle, file, Migrations.SCRIPTS);
        } catch (JdbiException _) {
            // The file is damaged or half written, and only a connection that locks can tell which.
        }
    }

    /** As a URI, the path may hold characters such as '?'. */
    private static String url(Path file) {
        return "jdbc:sqlite:" + file.toUri();
    }

    private static Handle prepared(Handle handle, HandleConsumer<RuntimeException> preparation) {
        try {
            preparation.useHandle(handle);
            return handle;
        } catch (RuntimeException refused) {
            // Closing a damaged file fails too, which must not hide the reason.
            try (handle) {
                throw refused;
            }
        }
    }
}
