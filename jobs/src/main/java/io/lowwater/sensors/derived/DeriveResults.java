package io.lowwater.sensors.derived;

import io.lowwater.config.Settings;
import io.lowwater.flink.Chore;
import io.lowwater.postgres.WriteSession;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The reconciler's chore that keeps the rollups, the alerts and the two topics up to date. */
public final class DeriveResults implements Chore {
    private static final long serialVersionUID = 1;
    private static final long SHORTEST_PAUSE_MILLIS = 200;

    private final Settings settings;
    private transient @Nullable Deriver deriver;
    private transient @Nullable PresentClock clock;

    public DeriveResults(Settings settings) {
        this.settings = settings;
    }

    /** Under load it pauses for twice the time of the last round, up to half a checkpoint interval, so that changes of one sensor gather. */
    @Override
    public Duration run(WriteSession session) throws SQLException, InterruptedException {
        if (deriver == null) {
            deriver = new Deriver(settings);
        }
        long started = System.nanoTime();
        Deriver current = deriver;
        boolean more = session.commit(settings.sensors().pinned(), connection -> {
            if (AppliedSettings.read(connection).hasSilenceRule()) {
                clock = clock == null ? new PresentClock(settings) : clock;
                clock.advance(connection);
            }
            return current.round(connection);
        });
        long took = Duration.ofNanos(System.nanoTime() - started).toMillis();
        return Duration.ofMillis(
                more
                        ? 0
                        : Math.min(
                                Math.max(SHORTEST_PAUSE_MILLIS, 2 * took),
                                settings.checkpointInterval().toMillis() / 2));
    }

    @Override
    public void close() {
        if (deriver != null) {
            deriver.close();
        }
        if (clock != null) {
            clock.close();
        }
    }
}
