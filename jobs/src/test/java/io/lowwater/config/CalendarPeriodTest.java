package io.lowwater.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CalendarPeriodTest {
    @ParameterizedTest
    @CsvSource({
        "Europe/Berlin, DAY, 2026-03-29T12:00:00Z, 2026-03-28T23:00:00Z, PT23H",
        "Europe/Berlin, DAY, 2026-10-25T12:00:00Z, 2026-10-24T22:00:00Z, PT25H",
        "Europe/Berlin, HOUR, 2026-10-25T00:30:00Z, 2026-10-25T00:00:00Z, PT1H",
        "Europe/Berlin, HOUR, 2026-10-25T01:30:00Z, 2026-10-25T01:00:00Z, PT1H",
        "Europe/Berlin, MONTH, 2026-03-31T21:59:59Z, 2026-02-28T23:00:00Z, PT743H",
        "Asia/Kathmandu, HOUR, 2026-01-01T00:10:00Z, 2025-12-31T23:15:00Z, PT1H",
        "America/Sao_Paulo, DAY, 2017-10-15T12:00:00Z, 2017-10-15T03:00:00Z, PT23H",
        "Australia/Lord_Howe, HOUR, 2026-04-04T15:10:00Z, 2026-04-04T15:00:00Z, PT30M"
    })
    void aPeriodFollowsTheZonesClock(ZoneId zone, CalendarPeriod period, Instant time, Instant start, Duration length) {
        assertThat(period.start(time.toEpochMilli(), zone)).isEqualTo(start.toEpochMilli());
        assertThat(period.end(time.toEpochMilli(), zone))
                .isEqualTo(start.plus(length).toEpochMilli());
    }

    @Test
    void aroundEveryChangeOfAnyZonesClocksThePeriodsHaveNoGapAndLieWithinTheNextKind() {
        int changes = 0;
        for (String id : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
            ZoneId zone = ZoneId.of(id);
            for (ZoneOffsetTransition change : zone.getRules().getTransitions()) {
                changes++;
                long at = change.getInstant().toEpochMilli();
                for (long time : new long[] {at - 3_600_000, at - 1, at, at + 1_800_000, at + 3_600_000}) {
                    check(time, zone);
                }
            }
        }
        assertThat(changes).isGreaterThan(10_000);
    }

    private static void check(long time, ZoneId zone) {
        long innerStart = time;
        long innerEnd = time + 1;
        for (CalendarPeriod period : CalendarPeriod.values()) {
            long start = period.start(time, zone);
            long end = period.end(time, zone);
            boolean tiles = period.start(end, zone) == end
                    && period.start(end - 1, zone) == start
                    && period.end(start, zone) == end;
            assertThat(tiles && start <= innerStart && end >= innerEnd)
                    .as("the %s at %d in %s", period, time, zone)
                    .isTrue();
            innerStart = start;
            innerEnd = end;
        }
    }
}
