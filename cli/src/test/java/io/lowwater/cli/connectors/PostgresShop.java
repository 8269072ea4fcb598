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

/** The shop on PostgreSQL. Its tables have the default replica identity. */
final class PostgresShop implements ShopDatabase {
    private final Lifetime lifetime = new Lifetime();
    private final LocalPostgres server;
    private final Connection connection;

    PostgresShop(Path folder) throws Exception {
        server = new LocalPostgres(folder, Ports.any(), lifetime.own(() -> PostgresBinaries.find(folder)));
        lifetime.own(() -> server.launch("--wal_level=logical", "--fsync=off")).awaitReady(server::isReady);
        try (Connection first = connect(LocalPostgres.NAME)) {
            Sql.update(first, "create database shop");
        }
        connection = lifetime.own(() -> connect("shop"));
        execute("set time zone '" + ZONE + "'");
        for (String statement : Examples.statements("postgres.sql")) {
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
        return url("shop") + "?user=cdc&password=change-me";
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(url(database), LocalPostgres.NAME, server.password());
    }

    private String url(String database) {
        return "jdbc:postgresql://" + Ports.LOOPBACK + ":" + port() + "/" + database;
    }
}
