package io.lowwater.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Job;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Services;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The set-up of docs/deploy.md, by an administrator like those of RDS and Cloud SQL, who is no superuser. */
@Tag("ci")
class ManagedPostgresIT {
    /** This stands for {@code lowwater} in the names of the roles and the database, since other tests share the server. */
    private static final String NAME = "managed";

    /** The manual's placeholder, which all logins here take as it is. */
    private static final String PASSWORD = "...";

    @Test
    void anAdministratorWhoIsNoSuperuserCanSetUpAllThatThePipelineNeeds() throws Exception {
        execute(Services.settings(), List.of("create role administrator login createrole createdb password '...'"));
        execute(login("administrator", "postgres"), statementsOfTheManual());

        try (Pipeline pipeline = new Pipeline(
                login(NAME, NAME), "postgres.schema=public", "sensors.rollups=hour", "retention.windows=36500d")) {
            String roles = Files.readString(Cli.ROOT.resolve("sql/roles.sql"))
                    .replaceAll("lowwater_(writer|pruner|reader)", NAME + "_$1");
            execute(
                    login("administrator", NAME),
                    List.of(
                            roles,
                            "create role managed_jobs login password '...' in role managed_writer, managed_pruner"));

            pipeline.set("postgres.user=managed_jobs").cli("check").ok();
            pipeline.start(Job.values()).set("postgres.user=" + NAME);
            pipeline.readings("a,1714608000,1", "a,1714708000,2")
                    .send(pipeline.topic(StreamDeclaration.ORDERS), "{'order_id':'o','ts':1714608000}")
                    .send(pipeline.topic(StreamDeclaration.LINES), "{'order_id':'o','line_id':'l','ts':1714608000}")
                    .await();

            assertThat(pipeline.rows("select order_id, line_id from dwd_order_detail"))
                    .containsExactly("o l");
            pipeline.cli("verify").verifiedRows();
            assertThat(pipeline.cli("prune", "--before=2024-05-03").ok().out()).containsPattern("sensor_windows +1");
        }
    }

    /** The statements that the first step gives to {@code psql}. */
    private static List<String> statementsOfTheManual() throws IOException {
        return Pattern.compile("-c \"([^\"]+)\"")
                .matcher(Files.readString(Cli.ROOT.resolve("docs/deploy.md")))
                .results()
                .map(found -> found.group(1).replace("lowwater", NAME))
                .toList();
    }

    private static Map<String, String> login(String user, String database) {
        Map<String, String> settings = new HashMap<>(Services.settings());
        settings.computeIfPresent("postgres.url", (key, url) -> url.replaceFirst("/\\w+(?=\\?|$)", "/" + database));
        settings.putAll(Map.of("postgres.user", user, "postgres.password", PASSWORD));
        return settings;
    }

    private static void execute(Map<String, String> login, List<String> statements) throws SQLException {
        try (Connection connection = Database.connect(Settings.of(login).postgres())) {
            for (String statement : statements) {
                Sql.update(connection, statement);
            }
        }
    }
}
