package io.lowwater.dwd.audit;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.config.SourceSettings;
import io.lowwater.config.SourceUrl;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.flink.Chore;
import io.lowwater.postgres.WriteSession;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The reconciler's chore that compares all rows with the source, once in each {@code source.audit-interval} and after each snapshot. Whatever fails in it is only recorded, and stops nothing else. */
public final class Audit implements Chore {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(Audit.class);

    /** An attempt that came to no result is repeated after so many checkpoint intervals, which is a minute by default. */
    private static final int RETRY_INTERVALS = 12;

    private final Settings settings;
    private final SourceUrl url;
    private transient volatile @Nullable AuditLog last;
    private transient boolean hasAttempted;

    public Audit(Settings settings, SourceUrl url) {
        this.settings = settings;
        this.url = url;
    }

    @Override
    public void open(MetricGroup metrics) {
        metrics.gauge("sourceDifferences", () -> known().differences());
        metrics.gauge("sourceMendedRows", () -> known().mended());
        metrics.gauge("sourceEqualAt", () -> Math.max(0, known().equalAt()));
        metrics.gauge("sourceAuditAlarm", () -> known().hasProblem() || known().predatesSnapshot() ? 1 : 0);
    }

    @Override
    public Duration run(WriteSession session) throws SQLException, InterruptedException {
        boolean isFirstTurn = last == null;
        AuditLog log = session.commit(Map.of(), connection -> {
            if (isFirstTurn) {
                AuditLog.recordStart(connection, url);
            }
            return AuditLog.read(connection, url);
        });
        last = log;
        // A restart may have brought the settings that cure a problem.
        boolean isDue = (!hasAttempted && log.hasProblem()) || System.currentTimeMillis() >= dueAt(log);
        if (!isDue || session.commit(Map.of(), DwdLayout::isFilling)) {
            return settings.checkpointInterval();
        }
        hasAttempted = true;
        SourceSettings source = settings.source();
        // After a snapshot, the pipeline is unhealthy until this comparison has ended.
        Duration spread =
                log.predatesSnapshot() ? source.grace() : source.auditInterval().dividedBy(2);
        try {
            SourceComparison.run(
                    settings,
                    new Scope(
                            url,
                            source.grace(),
                            Long.MIN_VALUE,
                            Long.MAX_VALUE,
                            source.repairs() ? Scope.Repair.TRUSTING : Scope.Repair.NONE,
                            spread),
                    new SourceComparison.Listener() {});
        } catch (RuntimeException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException("the audit was cancelled");
            }
            String failure = e instanceof LowwaterException
                    ? e.getMessage()
                    : e.getClass().getName() + "; the reconciler's log has the details";
            LOG.warn("The audit of the source has failed: {}", failure, e instanceof LowwaterException ? null : e);
            session.commit(Map.of(), connection -> AuditLog.recordFailure(connection, url, failure + "."));
        }
        return settings.checkpointInterval();
    }

    private long dueAt(AuditLog log) {
        long interval = settings.source().auditInterval().toMillis();
        if (log.failure() != null) {
            return log.attemptedAt()
                    + Math.min(
                            interval,
                            RETRY_INTERVALS * settings.checkpointInterval().toMillis());
        }
        long regular = log.comparedAt() + interval;
        // A snapshot has ended once no row of it has come for the grace time.
        return log.predatesSnapshot()
                ? Math.min(regular, log.snapshotAt() + settings.source().grace().toMillis())
                : regular;
    }

    private AuditLog known() {
        return Objects.requireNonNullElse(last, AuditLog.NONE);
    }
}
