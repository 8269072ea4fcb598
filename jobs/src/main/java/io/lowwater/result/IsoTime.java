package io.lowwater.result;

import java.time.Instant;
import java.time.LocalDate;

/** Writes times as {@link Instant#toString} does, several times faster. */
public final class IsoTime {
    private static final int DAY = 86_400_000;

    private IsoTime() {}

    public static String of(long millis) {
        int time = Math.floorMod(millis, DAY);
        StringBuilder text = new StringBuilder(24).append(LocalDate.ofEpochDay(Math.floorDiv(millis, DAY)));
        twoDigits(text.append('T'), time / 3_600_000);
        twoDigits(text.append(':'), time / 60_000 % 60);
        twoDigits(text.append(':'), time / 1000 % 60);
        if (time % 1000 != 0) {
            twoDigits(text.append('.').append(time % 1000 / 100), time % 100);
        }
        return text.append('Z').toString();
    }

    private static void twoDigits(StringBuilder text, int value) {
        text.append((char) ('0' + value / 10)).append((char) ('0' + value % 10));
    }
}
