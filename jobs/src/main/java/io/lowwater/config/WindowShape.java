package io.lowwater.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The windows' size, slide and offset, in milliseconds. Windows are numbered: window {@code n} starts at {@code n *
 * slide + offset}.
 */
public record WindowShape(long size, long slide, long offset) implements Serializable {
    /** The most windows that one reading may fall in: a day, sliding by a second. */
    public static final int MAX_OVERLAP = 86_400;

    private static final Setting<Duration> SIZE =
            Setting.duration("sensors.window.size", "15s", "The length of a window.", 1);
    private static final Setting<Duration> SLIDE = Setting.duration(
            "sensors.window.slide", "", "The time from one window's start to the next. Default: the size.", 1);
    private static final Setting<Duration> OFFSET = Setting.signedDuration(
            "sensors.window.offset", "0s", "Shifts windows from the epoch: `-8h` starts days at midnight in UTC+8.");
    static final List<Setting<?>> ALL = List.of(SIZE, SLIDE, OFFSET);

    static WindowShape of(SettingValues values) {
        long size = values.get(SIZE).toMillis();
        long slide = values.find(SLIDE).map(Duration::toMillis).orElse(size);
        if (slide > size) {
            throw new SettingsException(
                    SLIDE.key() + " is longer than " + SIZE.key() + ", so some readings would be in no window");
        }
        if (size > slide * MAX_OVERLAP) {
            throw new SettingsException(SLIDE.key() + " would put each reading in more than " + MAX_OVERLAP
                    + " windows; lengthen it, or shorten " + SIZE.key());
        }
        return new WindowShape(size, slide, Math.floorMod(values.get(OFFSET).toMillis(), slide));
    }

    public long start(long window) {
        return window * slide + offset;
    }

    public long end(long window) {
        return start(window) + size;
    }

    /** The earliest window that holds the time. */
    public long first(long time) {
        return last(time - size) + 1;
    }

    /** The latest window that holds the time. */
    public long last(long time) {
        return Math.floorDiv(time - offset, slide);
    }

    /** The latest window whose last millisecond the watermark has reached. */
    public long closedBy(long watermark) {
        return first(watermark + 1) - 1;
    }

    /** The shape as settings, to be kept with whatever was computed from it. */
    public Map<String, String> asSettings() {
        return Map.of(
                SIZE.key(), Durations.format(size),
                SLIDE.key(), Durations.format(slide),
                OFFSET.key(), Durations.format(offset));
    }
}
