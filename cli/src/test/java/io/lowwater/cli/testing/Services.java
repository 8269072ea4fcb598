package io.lowwater.cli.testing;

import io.lowwater.cli.flink.LocalFlink;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalKafka;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.HashMap;
import java.util.Map;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** The broker, the database and the Flink cluster that the tests share. Several tests run at a time. */
public final class Services {
    /** The lock of the tests that run sql/roles.sql, whose roles belong to the whole server. */
    public static final String ROLES = "roles";

    private static final String CONNECTIONS = "max_connections=300";

    private static final Lifetime LIFETIME = new Lifetime();
    private static final Map<String, String> SETTINGS = new HashMap<>();
    private static final Path FOLDER;
    private static final LocalFlink FLINK;
    private static final Databases DATABASES;

    static {
        try {
            FOLDER = Files.createTempDirectory("lowwater-test");
            LIFETIME.own(() -> (AutoCloseable) () -> Folders.delete(FOLDER));
            if ("containers".equals(System.getProperty("test.services"))) {
                startContainers();
            } else {
                startProcesses();
            }
            FLINK = LIFETIME.own(
                    () -> new LocalFlink(FOLDER.resolve("flink"), "0", Map.of("taskmanager.numberOfTaskSlots", "64")));
            DATABASES = new Databases(SETTINGS);
        } catch (Exception e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private Services() {}

    public static Map<String, String> settings() {
        return Map.copyOf(SETTINGS);
    }

    public static LocalFlink flink() {
        return FLINK;
    }

    static Databases databases() {
        return DATABASES;
    }

    private static void startProcesses() throws Exception {
        LocalKafka kafka = new LocalKafka(FOLDER.resolve("kafka"), Ports.any(), true, Map.of());
        ChildProcess broker = LIFETIME.own(kafka::launch);
        PostgresBinaries binaries = LIFETIME.own(() -> PostgresBinaries.find(FOLDER.resolve("postgres")));
        LocalPostgres postgres = new LocalPostgres(FOLDER.resolve("postgres"), Ports.any(), binaries);
        ChildProcess database =
                LIFETIME.own(() -> postgres.launch("--fsync=off", "--full_page_writes=off", "--" + CONNECTIONS));
        database.awaitReady(postgres::isReady);
        useCheapLogins(postgres);
        database.awaitReady(postgres::isReady);
        broker.awaitReady(kafka::isReady);
        SETTINGS.putAll(postgres.settings());
        SETTINGS.put("kafka.bootstrap-servers", kafka.address());
    }

    /** The tests open thousands of connections, and hashing the password for SCRAM would take a quarter of this JVM's time. */
    private static void useCheapLogins(LocalPostgres postgres) throws Exception {
        Path rules = FOLDER.resolve("postgres/data/pg_hba.conf");
        Files.writeString(rules, Files.readString(rules).replace("scram-sha-256", "md5"));
        try (Connection connection =
                Database.connect(Settings.of(postgres.settings()).postgres())) {
            Sql.update(
                    connection,
                    "set password_encryption = md5; alter role current_user password '" + postgres.password() + "'");
            Sql.one(connection, "select pg_reload_conf()", row -> row.getBoolean(1));
        }
    }

    private static void startContainers() throws Exception {
        KafkaContainer kafka = LIFETIME.own(
                () -> new KafkaContainer("apache/kafka:4.2.0").withEnv("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false"));
        PostgreSQLContainer postgres = LIFETIME.own(() ->
                new PostgreSQLContainer("postgres:17.6").withCommand("postgres", "-c", "fsync=off", "-c", CONNECTIONS));
        kafka.start();
        postgres.start();
        SETTINGS.putAll(Map.of(
                "kafka.bootstrap-servers", kafka.getBootstrapServers(),
                "postgres.url", postgres.getJdbcUrl(),
                "postgres.user", postgres.getUsername(),
                "postgres.password", postgres.getPassword()));
    }
}
