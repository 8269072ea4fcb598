package io.lowwater.cli.discover;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Services;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.PostgresSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsOptions;
import io.lowwater.postgres.Sql;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** {@code discover} on catalogs that make naming hard. DiscoveredShopIT runs its files with Debezium. */
class DiscoverIT {
    private static final String SCHEMA = """
            create schema archive;
            create table "Kunden: #1" (nr int primary key, "FirstName" text, name text, email_verified boolean, "größe cm" int, last_visit int);
            create table visits (id int primary key, kunde int references "Kunden: #1");
            alter table "Kunden: #1" add foreign key (last_visit) references visits;
            create table coupons (code text unique, "null" text);
            create table readings (id int primary key, ts text, "time" time, extra int, buyer int references "Kunden: #1", payer int references "Kunden: #1",
                                   coupon text references coupons (code), parent int references readings);
            create table archive.readings (id int primary key);
            create table "Line Items" (id int references readings, n int, sizes int[], primary key (id, n)) partition by hash (id);
            create table all_items partition of "Line Items" for values with (modulus 1, remainder 0);
            create table log (line text);
            create role discoverer login password 'hunter2'""";

    @Test
    void everyTableAndColumnGetsANameThatTheSettingsTakeAndTheNeedsAreNamed(@TempDir Path folder) throws Exception {
        PostgresSettings server = Settings.of(Services.settings()).postgres();
        String address = server.address().replaceFirst("[^/]*$", "odd-shop");
        try (Connection first = DriverManager.getConnection(
                server.address(), server.user(), server.password().reveal())) {
            Sql.update(first, "create database \"odd-shop\"");
        }
        try (Connection shop = DriverManager.getConnection(
                address, server.user(), server.password().reveal())) {
            Sql.update(shop, SCHEMA);
        }
        Function<String, Cli> discover = streams -> Cli.run(
                "discover",
                "--source",
                address + "?user=discoverer&password=hunter2",
                "--streams",
                streams,
                "--dir",
                folder.toString());

        assertThat(discover.apply("visit").exits(1).err()).contains("no table visit", "the nearest one is visits");
        assertThat(discover.apply("readings").exits(1).err()).contains("archive.readings, public.readings");
        assertThat(discover.apply("log").exits(1).err()).contains("public.log has no primary key");
        assertThat(folder).isEmptyDirectory();

        assertThat(discover.apply("public.readings,Line Items").ok().out())
                .contains(
                        "Streams: public_readings, line_items",
                        "Joins: public_readings_line_items",
                        "Dropped, for you to review: kunden_1.FirstName\n",
                        "payer to Kunden: #1 is left for your own SQL",
                        "would go round in a circle",
                        "wal_level = logical",
                        "alter role discoverer replication",
                        "alter table \"public\".\"coupons\" replica identity full",
                        "A long array in public.Line Items (sizes)",
                        "with (publish_via_partition_root)");
        DwdSettings dwd = CommandLine.populateCommand(
                        new SettingsOptions(), "--config=" + folder.resolve("lowwater.yaml"))
                .load()
                .dwd();
        assertThat(dwd.stream("public_readings").shape().columnFields())
                .containsOnly(Map.entry("time_value", List.of("time")), Map.entry("extra_value", List.of("extra")));
        assertThat(dwd.stream("public_readings").inputFields("ts")).doesNotContain("ts");
        assertThat(dwd.stream("line_items").topic()).isEqualTo("odd-shop.public.Line_Items");
        JoinSettings join = dwd.joins().get(0);
        assertThat(dwd.keyColumn(join, join.inputs().get(1)).fields()).containsExactly("id");
        assertThat(dwd.dimensions())
                .flatExtracting(dimension -> dimension.shape().columns().keySet())
                .contains("größe_cm", "email_verified", "null");
        Properties connector = new Properties();
        try (InputStream file = Files.newInputStream(folder.resolve("debezium.properties"))) {
            connector.load(file);
        }
        assertThat(connector)
                .containsEntry("publication.autocreate.mode", "disabled")
                .containsEntry("message.key.columns", "public.coupons:code")
                .containsEntry("database.password", "${env:LOWWATER_SOURCE_PASSWORD}");
        assertThat(connector.getProperty("table.include.list").split(",")).anyMatch("public.Kunden: #1"::matches);

        assertThat(discover.apply("visits").exits(2).err()).contains("lowwater.yaml exists already");
    }
}
