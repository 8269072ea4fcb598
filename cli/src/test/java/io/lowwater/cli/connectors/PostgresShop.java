package io.lowwater.cli.connectors;

import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.postgres.Sql;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** The shop on PostgreSQL. Its tables have the default replica identity. */
final class PostgresShop implements ShopDatabase {
    private final Lifetime lifetime = new Lifetime();
    private final LocalPostgres server;
    private final Connection connection;

    private final String database;

    /** The shop of the examples. */
    PostgresShop(Path folder) throws Exception {
        this(folder, "shop", Examples.statements("postgres.sql"));
    }

    PostgresShop(Path folder, String database, List<String> statements) throws Exception {
        this.database = database;
        server = new LocalPostgres(folder, Ports.any(), lifetime.own(() -> PostgresBinaries.find(folder)));
        lifetime.own(() -> server.launch("--wal_level=logical", "--fsync=off")).awaitReady(server::isReady);
        try (Connection first = connect(LocalPostgres.NAME)) {
            Sql.update(first, "create database " + database);
        }
        connection = lifetime.own(() -> connect(database));
        execute("set time zone '" + ZONE + "'");
        for (String statement : statements) {
            execute(statement);
        }
    }

    @Override
    public int port() {
        return server.port();
    }

    @Override
    public Connection connection() {
        return connection;
    }

    @Override
    public String readerUrl() {
        return url(database) + "?user=cdc&password=change-me";
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private Connection connect(String name) throws SQLException {
        return DriverManager.getConnection(url(name), LocalPostgres.NAME, server.password());
    }

    private String url(String name) {
        return "jdbc:postgresql://" + Ports.LOOPBACK + ":" + port() + "/" + name;
    }
}
