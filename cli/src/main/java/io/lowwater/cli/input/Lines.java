package io.lowwater.cli.input;

import io.lowwater.core.Pause;
import java.io.IOException;
import java.io.Reader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Text whose start can be looked at before it is read, and in which no single record can fill the heap. */
final class Lines extends Reader {
    /** Kafka's default limit on a message, less room for its key and header. */
    static final int LONGEST = 1_000_000;

    private static final int CHUNK = 8192;
    private static final Pattern BREAK = Pattern.compile("\r\n?|\n");
    private static final Duration GAP = Duration.ofMillis(10);
    private static final int GAPS = 10;

    private final Reader in;
    private final boolean mayPause;
    private final char[] chunk = new char[CHUNK];
    private final StringBuilder ahead = new StringBuilder();
    private int at;
    private boolean started;
    private boolean ended;
    private boolean afterReturn;
    private long sinceRecord;

    Lines(Reader in, boolean mayPause) {
        this.in = in;
        this.mayPause = mayPause;
    }

    /** Looks further ahead: by at least a line, and up to the limit while input keeps coming. False at the end. */
    boolean lookFurther() throws IOException {
        int before = ahead.length();
        int gaps = 0;
        while (ahead.length() < LONGEST && !ended) {
            boolean hasLine = mayPause && ahead.indexOf("\n", before) >= 0;
            if (!hasLine || in.ready()) {
                fill();
            } else if (gaps++ < GAPS) {
                Pause.of(GAP);
            } else {
                break;
            }
        }
        return ahead.length() > before;
    }

    /** The text looked at. */
    String start() {
        return ahead.substring(at);
    }

    /** The whole lines looked at. */
    List<String> sample() {
        List<String> lines = new ArrayList<>(List.of(BREAK.split(start(), -1)));
        if (!ended || lines.get(lines.size() - 1).isEmpty()) {
            lines.remove(lines.size() - 1);
        }
        return lines;
    }

    /** The next line, cut just past the longest allowed; null at the end. */
    @Nullable
    String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        while (refill()) {
            char c = ahead.charAt(at++);
            boolean second = afterReturn && c == '\n';
            afterReturn = c == '\r';
            if (c != '\n' && c != '\r') {
                if (line.length() <= LONGEST) {
                    line.append(c);
                }
            } else if (!second) {
                return line.toString();
            }
        }
        return line.isEmpty() ? null : line.toString();
    }

    /** Tells that a parser has finished a record. */
    void endRecord() {
        sinceRecord = 0;
    }

    @Override
    public int read(char[] into, int offset, int length) throws IOException {
        if (afterReturn && refill() && ahead.charAt(at) == '\n') {
            at++;
        }
        afterReturn = false;
        if (!refill()) {
            return -1;
        }
        if (sinceRecord > 4L * LONGEST) {
            throw new Unclear("a record runs on for megabytes; is a quote or a bracket not closed?");
        }
        int count = Math.min(length, ahead.length() - at);
        ahead.getChars(at, at + count, into, offset);
        at += count;
        sinceRecord += count;
        return count;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private boolean refill() throws IOException {
        while (at == ahead.length() && !ended) {
            ahead.setLength(0);
            at = 0;
            fill();
        }
        return at < ahead.length();
    }

    private void fill() throws IOException {
        int count = in.read(chunk);
        ended = count < 0;
        if (count > 0) {
            int mark = !started && chunk[0] == 0xFEFF ? 1 : 0;
            ahead.append(chunk, mark, count - mark);
            started = true;
        }
    }
}
