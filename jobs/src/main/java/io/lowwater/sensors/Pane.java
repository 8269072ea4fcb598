package io.lowwater.sensors;

import io.lowwater.config.WindowShape;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** The figures of a stretch of time whose readings all fall in the same windows. A slide has at most two. */
final class Pane extends Figures {
    final long start;
    final long end;
    final long firstWindow;
    final long lastWindow;

    /** The earliest window that has not been written since the pane changed. Past the last, there is none. */
    long unwrittenFrom;

    /** The pane that holds the time. */
    Pane(WindowShape shape, long time) {
        firstWindow = shape.first(time);
        lastWindow = shape.last(time);
        start = Math.max(shape.start(lastWindow), shape.end(firstWindow - 1));
        end = Math.min(shape.start(lastWindow + 1), shape.end(firstWindow));
        unwrittenFrom = lastWindow + 1;
    }

    static Pane read(WindowShape shape, DataInput in) throws IOException {
        long minAt = in.readLong();
        Pane pane = new Pane(shape, minAt);
        pane.minAt = minAt;
        pane.min = in.readDouble();
        pane.max = in.readDouble();
        pane.sum = in.readDouble();
        pane.latest = in.readDouble();
        pane.latestAt = in.readLong();
        pane.readings = in.readLong();
        pane.lastOffset = in.readLong();
        pane.lastIndex = in.readInt();
        return pane;
    }

    /** A pane is saved only when all its windows are written. */
    void write(DataOutput out) throws IOException {
        out.writeLong(minAt);
        out.writeDouble(min);
        out.writeDouble(max);
        out.writeDouble(sum);
        out.writeDouble(latest);
        out.writeLong(latestAt);
        out.writeLong(readings);
        out.writeLong(lastOffset);
        out.writeInt(lastIndex);
    }
}
