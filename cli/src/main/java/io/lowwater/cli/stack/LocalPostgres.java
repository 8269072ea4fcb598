package io.lowwater.cli.stack;

import com.sun.security.auth.module.UnixSystem;
import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Executables;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** One PostgreSQL server on loopback, with a generated password and no Unix socket. */
public final class LocalPostgres {
    /** The name of both the role and the database. */
    public static final String NAME = "lowwater";

    private static final int NOBODY = 65_534;
    private static final boolean ROOT = new UnixSystem().getUid() == 0;

    private final Path folder;
    private final int port;
    private final PostgresBinaries binaries;
    private final String password;

    /** Tells this server from another that has taken its port. */
    private final String identity = NAME + "-" + UUID.randomUUID();

    public LocalPostgres(Path folder, int port, PostgresBinaries binaries) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.port = port;
        this.binaries = binaries;
        if (!Files.exists(passwordFile())) {
            byte[] secret = new byte[16];
            new SecureRandom().nextBytes(secret);
            Folders.writePrivate(passwordFile(), HexFormat.of().formatHex(secret) + "\n");
        }
        password = Files.readString(passwordFile()).strip();
    }

    public int port() {
        return port;
    }

    public String password() {
        return password;
    }

    /** The settings that reach the database. */
    public Map<String, String> settings() {
        return settings(NAME);
    }

    /** Starts the server on its folder, new or used, without waiting for it. */
    public ChildProcess launch(String... options) throws IOException {
        if (!Files.exists(folder.resolve("data"))) {
            initialize();
        }
        ownFor(folder.resolve("data"));
        List<String> arguments = new ArrayList<>(List.of(
                "--port=" + port,
                "--listen_addresses=" + Ports.LOOPBACK,
                "--unix_socket_directories=",
                "--shared_buffers=256MB",
                "--max_wal_size=2GB",
                "--cluster_name=" + identity,
                "--timezone=UTC"));
        arguments.addAll(List.of(options));
        return run("postgres", "data", arguments);
    }

    /** Whether the server answers. The first time it does, this creates the database. */
    public boolean isReady() {
        try (Connection connection =
                Database.connect(Settings.of(settings("postgres")).postgres())) {
            if (!Sql.exists(connection, "select where current_setting('cluster_name') = ?", identity)) {
                throw new LowwaterException("another PostgreSQL has taken port " + port
                        + "; start again, or choose one with --postgres-port");
            }
            if (!Sql.exists(connection, "select from pg_database where datname = ?", NAME)) {
                Sql.update(connection, "create database " + NAME);
            }
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    private Map<String, String> settings(String database) {
        return Map.of(
                "postgres.url",
                "jdbc:postgresql://" + Ports.LOOPBACK + ":" + port + "/" + database,
                "postgres.user",
                NAME,
                "postgres.password-file",
                passwordFile().toString());
    }

    private Path passwordFile() {
        return folder.resolve("password");
    }

    /** Creates the database in a draft folder and then renames it, so that a half-made one is never taken for a whole one. */
    private void initialize() throws IOException {
        Path draft = folder.resolve("draft");
        Folders.delete(draft);
        Files.createDirectories(draft.resolve("data"));
        Folders.writePrivate(draft.resolve("password"), password + "\n");
        ownFor(draft);
        List<String> arguments = List.of(
                "--username=" + NAME,
                "--pwfile=" + reach("draft") + "/password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync");
        try (ChildProcess initdb = run("initdb", "draft", arguments)) {
            initdb.awaitSuccess();
        }
        Files.move(draft.resolve("data"), folder.resolve("data"));
        Folders.delete(draft);
    }

    /**
     * PostgreSQL refuses to run as root, so root runs it as nobody. That user may be unable to walk the path to the
     * folder, and reaches it through an inherited descriptor instead.
     */
    private ChildProcess run(String program, String home, List<String> arguments) {
        List<String> command = new ArrayList<>();
        if (ROOT) {
            command.addAll(List.of(
                    "/bin/sh",
                    "-c",
                    "exec \"$@\" 7<\"$0\"",
                    folder.resolve(home).toString()));
            command.addAll(
                    Executables.onPath("setpriv").isPresent()
                            ? List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups")
                            : List.of("chroot", "--userspec=" + NOBODY + ":" + NOBODY, "/"));
        }
        command.addAll(List.of(binaries.bin().resolve(program).toString(), "-D"));
        command.add(reach(home) + (home.equals("draft") ? "/data" : ""));
        command.addAll(arguments);
        return new ChildProcess("PostgreSQL", folder, "INT", command, Map.of("LC_ALL", "C"));
    }

    private String reach(String home) {
        return ROOT ? "/proc/self/fd/7" : folder.resolve(home).toString();
    }

    private static void ownFor(Path tree) throws IOException {
        if (ROOT && !Files.getAttribute(tree, "unix:uid").equals(NOBODY)) {
            try (Stream<Path> all = Files.walk(tree)) {
                for (Path path : all.toList()) {
                    Files.setAttribute(path, "unix:uid", NOBODY, LinkOption.NOFOLLOW_LINKS);
                }
            }
        }
    }
}
