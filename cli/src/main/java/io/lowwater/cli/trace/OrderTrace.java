package io.lowwater.cli.trace;

import io.lowwater.cli.input.Parsed;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.join.Arriving;
import io.lowwater.dwd.join.Entry;
import io.lowwater.dwd.join.IntervalJoin;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.KeyChange;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.dwd.store.RowsInMemory;
import io.lowwater.flink.EventClock;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.JsonObject;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Drives one of the orders job's joins one record at a time, and explains it. */
final class OrderTrace implements Consumer<Parsed> {
    private final OrderSettings job;
    private final DwdSettings dwd;
    private final RowsInMemory rows;
    private final Join description;
    private final Events events;
    private final EventClock left;
    private final EventClock right;
    private final IntervalJoin join;

    /** The live rows of both sides, which stand in for PostgreSQL's, by join key and then by side and token. */
    private final Map<String, Map<String, Entry>> stored = new HashMap<>();

    /** The row that the join is being given, with all its columns. */
    private @Nullable Entry current;

    /**
     * Sets up the join.
     *
     * @param oneTopic whether both inputs share a topic, and so a watermark
     */
    OrderTrace(Settings settings, JoinSettings traced, boolean oneTopic, Events events) {
        job = settings.orders();
        dwd = settings.dwd();
        rows = new RowsInMemory(settings);
        this.events = events;
        description = Join.of(dwd, traced);
        left = new EventClock(job.watermarkDelay());
        right = oneTopic ? left : new EventClock(job.watermarkDelay());
        join = new IntervalJoin(description, Integer.MAX_VALUE, new Explanation());
    }

    @Override
    public void accept(Parsed line) {
        events.begin(line);
        for (Change change : line.changes()) {
            if (change.truncates()) {
                events.heading("a truncate of " + change.table());
            }
            List<DeadLetter> letters = new ArrayList<>();
            rows.apply(change, letters::add).forEach(row -> add(row, change.time()));
            for (DeadLetter letter : letters) {
                if (!letter.reason().equals(Setting.word(Reason.BAD_COLUMN))) {
                    events.heading("a change that cannot be applied");
                }
                events.rejected(letter.detail());
            }
        }
    }

    private void add(StoredRow row, long watermarkTime) {
        List<Side> sides = description.sides().stream()
                .filter(side -> side.stream().name().equals(row.stream()))
                .toList();
        if (sides.isEmpty()) {
            StreamLayout layout = StreamLayout.of(dwd, dwd.stream(row.stream()));
            events.heading(
                    layout.stream().declaration().isBuiltIn() ? describe(layout, row) : "a record of " + row.stream());
            events.remark(
                    layout.stream().isDimension()
                            ? "is a dimension's row, which no join holds"
                            : "belongs to another join; see --join");
        }
        sides.forEach(side -> add(side, row, watermarkTime));
    }

    private void add(Side side, StoredRow row, long watermarkTime) {
        Entry entry = side.entry(row.row().values(), row.row().recordKey());
        current = entry;
        boolean ends = row.arrival() == Arrival.ENDED;
        stored.computeIfAbsent(entry.key(), key -> new LinkedHashMap<>())
                .compute(entry.isLeft() + entry.token(), (token, earlier) -> ends ? null : entry);
        events.heading(ends ? "the end of " + name(entry) : describe(entry));
        int held = join.held();
        join.add(Arriving.of(side, row));
        join.flush();
        if (join.held() > held) {
            events.remark(
                    description.settings().hasBound()
                            ? "is held for partners from " + bound(description.earliestPartner(entry)) + " to "
                                    + bound(description.latestPartner(entry))
                            : "is held for partners of any time");
        }
        if (watermarkTime != Times.NONE && !ends) {
            (entry.isLeft() ? left : right).observe(watermarkTime);
        }
        long watermark = Math.min(left.watermark(), right.watermark());
        String slower =
                description.side(left.watermark() <= right.watermark()).stream().name();
        if (watermark > join.watermark()) {
            events.event(
                    "watermark",
                    "moves to " + events.time(watermark),
                    json -> json.text("watermark", Times.iso(watermark)));
            join.advance(watermark);
            join.flush();
        } else if (watermark == Times.NONE) {
            events.remark("there is no watermark until " + slower + " have one too");
        } else {
            events.remark("the watermark stays at " + events.time(watermark) + ", where " + slower + " hold it");
        }
    }

    private String bound(long time) {
        return Limits.holdsTime(time) ? events.time(time) : "any time";
    }

    /** A built-in record that the traced join does not take. */
    private String describe(StreamLayout layout, StoredRow row) {
        Values values = row.row().values();
        String name = builtInName(layout.stream().declaration(), layout.secondId(values), values.firstId());
        return row.arrival() == Arrival.ENDED ? "the end of " + name : name + at(layout.time(values));
    }

    private String describe(Entry entry) {
        return name(entry) + at(entry.time());
    }

    private String at(long time) {
        return time == Times.NONE ? ", which has no time" : " at " + events.time(time);
    }

    private String name(Entry entry) {
        StreamDeclaration stream = description.side(entry.isLeft()).stream().declaration();
        if (description.settings().isBuiltIn()) {
            return builtInName(stream, ownId(entry), entry.key());
        }
        String key = Join.shownKey(entry.key());
        return stream.noun() + " " + ownId(entry)
                + (description.settings().isSelfJoin() ? entry.isLeft() ? " on the left" : " on the right" : "")
                + (key == null ? " without a join key" : " with the join key " + key);
    }

    private static String builtInName(StreamDeclaration stream, String id, String orderId) {
        return (stream.equals(StreamDeclaration.ORDERS) ? "" : stream.noun() + " " + id + " of ") + "order " + orderId;
    }

    private String ownId(Entry entry) {
        JsonValue columns = JsonSelection.EVERYTHING.read(
                new JsonObject().addMembers(entry.members()).bytes());
        return description
                .side(entry.isLeft())
                .shownAs(Role.ID)
                .map(name -> columns.get(name).text())
                .orElse(entry.key());
    }

    private JsonObject identify(JsonObject json, Entry entry) {
        Side side = description.side(entry.isLeft());
        json.text("stream", side.stream().name()).text(description.settings().keyColumn(), Join.shownKey(entry.key()));
        if (side.shownAs(Role.ID).isPresent()) {
            json.text(side.stream().declaration().idField(), ownId(entry));
        }
        return entry.time() == Times.NONE ? json : json.text("ts", Times.iso(entry.time()));
    }

    private final class Explanation implements IntervalJoin.Output {
        @Override
        public void change(KeyChange change) {
            for (int i = 0; i < change.pairs().length; i += 2) {
                pair(change.pairs()[i], change.pairs()[i + 1]);
            }
        }

        @Override
        public void late(Arriving row) {
            String why = "it is behind the watermark, " + events.time(join.watermark()) + ", so it goes to "
                    + job.lateTopic() + ", and the reconciler settles its pairs";
            events.event("late", why, json -> identify(json, row.entry()).text("reason", why));
        }

        @Override
        public void settle(Entry named, IntervalJoin.Cause cause) {
            Entry entry = Objects.requireNonNull(current);
            String why =
                    switch (cause) {
                                case CHANGED -> "it repeats or replaces a stored row";
                                case ENDED -> "its pairs must be withdrawn";
                                case INCOMPLETE_KEY -> "another row of its join key has been settled";
                                case TOO_MANY_PAIRS -> "its join key has too many rows for the topic";
                            }
                            + ", so the job reads its join key's rows from PostgreSQL";
            events.event("settled", why, json -> identify(json, entry)
                    .text("reason", why)
                    .raw("ended", Boolean.toString(cause == IntervalJoin.Cause.ENDED)));
            if (cause == IntervalJoin.Cause.CHANGED || cause == IntervalJoin.Cause.INCOMPLETE_KEY) {
                stored.getOrDefault(entry.key(), Map.of()).values().stream()
                        .filter(other -> other.isLeft() != entry.isLeft() && description.pairs(entry, other))
                        .forEach(other -> pair(entry.isLeft() ? entry : other, entry.isLeft() ? other : entry));
            }
        }

        @Override
        public void expired(Entry entry, boolean matched) {
            events.event(
                    "expired",
                    describe(entry) + " is past its interval" + (matched ? "" : ", with no partner so far"),
                    json -> identify(json, entry).raw("matched", Boolean.toString(matched)));
        }

        private void pair(Entry leftRow, Entry rightRow) {
            events.event(
                    "pair",
                    describe(leftRow) + " with " + describe(rightRow),
                    json -> description.addColumns(
                            json.text(description.settings().keyColumn(), leftRow.key()), leftRow, rightRow));
        }
    }
}
