package io.lowwater.progress;

import io.lowwater.config.Fingerprints;
import io.lowwater.config.ReadingSource;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** What is stored of the topics of readings together, whether or not the settings still name them. */
public final class ReadingTopics {
    private static final String NEWEST =
            "select to_millis(max(newest_time)) from source_progress join source_topics using (generation) where ";

    private static final String OF_ANY_SOURCE =
            "generation in (select generation from input_settings where starts_with(subject, '" + Fingerprints.SOURCE
                    + "'))";

    private ReadingTopics() {}

    /** The greatest stored event time of any of them, or {@link Times#NONE}. Release 0.2.0 recorded no source, and read {@code sensors.topic}. */
    public static long newestTime(Connection connection, SensorSettings sensors) throws SQLException {
        return Sql.one(
                connection,
                NEWEST + "topic = ? or " + OF_ANY_SOURCE,
                row -> Sql.longOr(row, 1, Times.NONE),
                sensors.topic());
    }

    /** The same of the sources that have been removed. A source that has only moved to another topic is not among them. */
    public static long newestTimeOfRemoved(Connection connection, Settings settings) throws SQLException {
        return Sql.one(
                connection,
                NEWEST + OF_ANY_SOURCE
                        + " and topic <> all (?) and generation not in (select generation from input_settings where subject = any (?))",
                row -> Sql.longOr(row, 1, Times.NONE),
                Sql.texts(settings.readingSources(), ReadingSource::topic),
                Sql.texts(settings.readingSources(), source -> Fingerprints.SOURCE + source.name()));
    }
}
