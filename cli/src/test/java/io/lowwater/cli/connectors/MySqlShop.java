package io.lowwater.cli.connectors;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Pipeline;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** The shop on MySQL, with a binary log of rows. */
final class MySqlShop implements ShopDatabase {
    private final Lifetime lifetime = new Lifetime();
    private final int port = Ports.any();
    private final Path home;
    private final Path folder;
    private final Connection connection;

    private final String database;

    /** The shop of the examples. It takes the server's name in .ci/install, and its {@code binlog_row_image}. */
    MySqlShop(Path folder, String tool, String rowImage) throws Exception {
        this(folder, tool, rowImage, "shop", Examples.statements("mysql.sql"));
    }

    MySqlShop(Path folder, String tool, String rowImage, String database, List<String> statements) throws Exception {
        this.database = database;
        this.folder = folder;
        home = Tools.install(tool);
        try (ChildProcess initialize = mysqld("--initialize-insecure")) {
            initialize.awaitSuccess();
        }
        lifetime.own(() -> mysqld(
                        "--bind-address=" + Ports.LOOPBACK,
                        "--port=" + port,
                        "--socket=mysql.sock",
                        "--loose-mysqlx=OFF",
                        "--server-id=1",
                        "--log-bin=binlog",
                        "--binlog-format=ROW",
                        "--binlog-row-image=" + rowImage,
                        "--sync-binlog=0",
                        "--innodb-flush-log-at-trx-commit=0",
                        "--character-set-server=utf8mb4",
                        "--default-time-zone=+08:00"))
                .awaitReady(() -> Ports.isListening(port));
        Driver driver = driver();
        connection = lifetime.own(() -> Pipeline.eventually()
                .ignoreExceptionsInstanceOf(SQLException.class)
                .until(
                        () -> driver.connect(url("") + "?user=root&sslMode=DISABLED", new Properties()),
                        Objects::nonNull));
        execute("create database " + database);
        connection.setCatalog(database);
        for (String statement : statements) {
            execute(statement);
        }
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public Connection connection() {
        return connection;
    }

    @Override
    public String readerUrl() {
        return url(database) + "?user=cdc&password=change-me&allowPublicKeyRetrieval=true";
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private String url(String name) {
        return "jdbc:mysql://" + Ports.LOOPBACK + ":" + port + "/" + name;
    }

    private ChildProcess mysqld(String... options) {
        List<String> command = new ArrayList<>(List.of(
                home.resolve("bin/mysqld").toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--basedir=" + home,
                "--datadir=" + folder.resolve("data")));
        command.addAll(List.of(options));
        return new ChildProcess("MySQL", folder, "TERM", command, Map.of());
    }

    /** Borrows the driver that comes with Debezium. */
    private Driver driver() throws Exception {
        Path jar = Folders.list(Tools.install("debezium").resolve("lib")).stream()
                .filter(file -> file.getFileName().toString().startsWith("mysql-connector-j-"))
                .findAny()
                .orElseThrow();
        URLClassLoader loader = lifetime.own(
                () -> new URLClassLoader(new URL[] {jar.toUri().toURL()}, ClassLoader.getPlatformClassLoader()));
        return (Driver)
                loader.loadClass("com.mysql.cj.jdbc.Driver").getConstructor().newInstance();
    }
}
