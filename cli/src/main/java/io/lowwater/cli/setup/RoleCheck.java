package io.lowwater.cli.setup;

import io.lowwater.Job;
import io.lowwater.config.Settings;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.KeyTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.derived.AppliedSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Compares the connection's role with the view {@code role_privileges}. Each privilege that it lacks is given as in "update on TABLE". */
record RoleCheck(Connection connection, Settings settings) {
    private static final String DERIVED = "derived results";

    /** What the role lacks in order to run these jobs. */
    List<String> lacksFor(Collection<Job> jobs) throws SQLException {
        boolean reconciles = jobs.contains(Job.RECONCILE);
        boolean prunes = reconciles && settings.retention().isOn();
        List<String> uses = new ArrayList<>(List.of("all"));
        if (settings.sensorsEnabled() && (reconciles || jobs.contains(Job.SENSORS))) {
            uses.add("windows");
            if (settings.sensors().devices().keepsReadings()) {
                uses.add("kept readings");
            }
        }
        if (!settings.dwd().isEmpty() && (reconciles || jobs.contains(Job.ORDERS))) {
            uses.add("dwd");
            StreamLayout.all(settings.dwd()).forEach(stream -> uses.add(stream.table()));
            Join.all(settings.dwd()).forEach(join -> uses.add(join.keys().name()));
            settings.dwd().dimensions().forEach(dimension -> uses.add(new KeyTable(dimension.relation()).name()));
        }
        if (reconciles) {
            uses.add("topic cleanup");
            settings.source().url().ifPresent(url -> uses.add("source audit"));
            // To stop deriving results takes the same privileges as to derive them.
            if (settings.derived().isOn() || AppliedSettings.read(connection).isOn()) {
                uses.add(DERIVED);
            }
        }
        if (prunes) {
            uses.add(DERIVED);
        }
        return lacks(uses, prunes);
    }

    boolean mayDeriveResults() throws SQLException {
        return lacks(List.of(DERIVED), false).isEmpty();
    }

    private List<String> lacks(List<String> uses, boolean prunes) throws SQLException {
        return Sql.list(connection, """
                select privilege || ' on ' || object from role_privileges, string_to_table(privileges, ', ') as privilege
                where needed_for = any (?) and (role = 'writer' or role = 'pruner' and ?)
                  and not case when privilege = 'execute' then has_function_privilege(object, privilege)
                               else has_table_privilege(quote_ident(object), privilege) end
                group by object, privilege order by object, privilege""", row -> row.getString(1), uses.toArray(String[]::new), prunes);
    }
}
