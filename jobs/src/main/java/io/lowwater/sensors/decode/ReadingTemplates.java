package io.lowwater.sensors.decode;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The templates of the layouts that one decoder has met most recently. */
final class ReadingTemplates {
    /** Senders that differ in their layout would otherwise pay for a new template with every message. */
    private static final int MISSES_PER_TEMPLATE = 64;

    /** Each model of device has its own layout. A message that matches none tries them all, which costs less than parsing it. */
    private static final int MOST_TEMPLATES = 8;

    private final List<ReadingTemplate> newestFirst = new ArrayList<>();
    private int misses;

    /** The template that the bytes match, which then holds their values, or null. */
    @Nullable
    ReadingTemplate matching(byte[] bytes, int from, int to) {
        for (int i = 0; i < newestFirst.size(); i++) {
            if (newestFirst.get(i).match(bytes, from, to)) {
                return newestFirst.get(i);
            }
        }
        return null;
    }

    /** Counts a message that the parser had to read. Returns whether it is time to make a template of one. */
    boolean countMiss() {
        return misses++ % MISSES_PER_TEMPLATE == 0;
    }

    /** Adds the template, unless one has its layout already and only an unusual value kept its message from matching. */
    void add(@Nullable ReadingTemplate template) {
        if (template != null && newestFirst.stream().noneMatch(template::hasLayoutOf)) {
            newestFirst.add(0, template);
            if (newestFirst.size() > MOST_TEMPLATES) {
                newestFirst.remove(MOST_TEMPLATES);
            }
        }
    }
}
