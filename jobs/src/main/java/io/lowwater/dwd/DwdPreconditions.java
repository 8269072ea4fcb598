package io.lowwater.dwd;

import io.lowwater.config.Settings;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.dwd.upgrade.Upgrade;
import io.lowwater.dwd.views.Relations;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What must hold in the database before a job or a command works on the DWD layer. */
public final class DwdPreconditions {
    private DwdPreconditions() {}

    /** One message, with its cure, for each cause that keeps these settings from being used. */
    public static List<String> problems(Connection connection, Settings settings) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (JoinLayouts join : JoinLayouts.all(settings.dwd())) {
            problems.addAll(join.conflicts(connection));
        }
        if (problems.isEmpty()) {
            problems.addAll(new Upgrade(connection, settings).unfinished());
        }
        return problems.isEmpty() ? Relations.lacking(connection, settings) : problems;
    }
}
