package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.sensors.decode.ReadingTemplate.Role;
import io.lowwater.sensors.decode.ReadingTemplate.Slot;
import io.lowwater.sensors.decode.ReadingTemplate.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes a {@link ReadingTemplate} from a JSON object that the parser has read as a reading. */
final class TemplateBuilder {
    /** Bounds a template's memory. A message with more values is left to the parser. */
    private static final int MOST_SLOTS = 1000;

    private final Decoder.Element object;
    private final byte[] bytes;
    private final String idPath;
    private final String timePath;
    private final List<@Nullable String> valuePaths;
    private final @Nullable Times times;
    private final List<Slot> slots = new ArrayList<>();

    /** Where the text after the last slot starts. */
    private int textFrom;

    /**
     * Starts with no slots.
     *
     * @param valueFields for each measure, the field that holds it in this object, or null
     * @param times reads the reading's own time; null if that is not needed
     */
    TemplateBuilder(
            Decoder.Element object,
            String idPath,
            String timePath,
            @Nullable String[] valueFields,
            @Nullable Times times) {
        this.object = object;
        this.idPath = idPath;
        this.timePath = timePath;
        this.times = times;
        bytes = object.bytes();
        valuePaths = Arrays.asList(valueFields);
        textFrom = object.from();
    }

    /**
     * Returns null unless the object has its id as a string and its values as numbers, each just once, and no array that a setting reads.
     *
     * @param selection what the parser reads of a message
     */
    @Nullable
    ReadingTemplate build(JsonSelection selection) {
        boolean fits = addMembers(object.from(), selection, "", Limits.NESTING - 1)
                && count(slot -> slot.role() == Role.ID) == 1
                && count(slot -> slot.role() == Role.EPOCH_TIME || slot.role() == Role.TEXT_TIME)
                        == (times == null ? 0 : 1)
                && IntStream.range(0, valuePaths.size())
                        .allMatch(measure ->
                                count(slot -> slot.measure() == measure) == (valuePaths.get(measure) == null ? 0 : 1));
        return fits
                ? new ReadingTemplate(
                        times, slots.toArray(Slot[]::new), new Text(bytes, textFrom, object.to()), valuePaths.size())
                : null;
    }

    /** Adds the slots of the object at an index, whose members may nest so deep. Returns false if it suits no template. */
    private boolean addMembers(int from, JsonSelection selection, String prefix, int nesting) {
        int to = object.to();
        for (int at = from; bytes[at] != '}'; ) {
            int quote = JsonScanner.spaceEnd(bytes, at + 1, to);
            if (bytes[quote] == '}') {
                break;
            }
            int keyTo = JsonScanner.unescapedEnd(bytes, quote + 1, to);
            if (bytes[keyTo] != '"' || slots.size() >= MOST_SLOTS) {
                return false;
            }
            int start = JsonScanner.keyEnd(bytes, quote, to);
            int end = JsonScanner.valueEnd(bytes, start, to, nesting);
            if (end == JsonScanner.NO_MATCH) {
                return false;
            }
            String key = new String(bytes, quote + 1, keyTo - quote - 1, UTF_8);
            JsonSelection inner = selection.member(key);
            if (inner == null) {
                add(Role.UNREAD, start, end, -1, nesting);
            } else if (bytes[start] == '{'
                    ? !addMembers(start, inner, prefix + key + ".", nesting - 1)
                    : !addSelected(prefix + key, start, end)) {
                return false;
            }
            at = JsonScanner.spaceEnd(bytes, end, to);
        }
        return true;
    }

    /**
     * A null or a boolean stays part of the text, since another value in its place could change what is read. An array suits no
     * template, since the parser may have read an element of it, where a member such as {@code "0"} has the same path.
     */
    private boolean addSelected(String path, int from, int to) {
        boolean string = bytes[from] == '"';
        boolean number = bytes[from] == '-' || Character.isDigit(bytes[from]);
        boolean isId = path.equals(idPath);
        boolean isTime = times != null && path.equals(timePath);
        int measure = valuePaths.indexOf(path);
        if (string && (isId || isTime)) {
            add(isId ? Role.ID : Role.TEXT_TIME, from + 1, to - 1, -1, 0);
        } else if (number && !isId && (isTime || measure >= 0)) {
            add(measure >= 0 ? Role.VALUE : Role.EPOCH_TIME, from, to, measure, 0);
        } else if (isId || isTime || measure >= 0 || bytes[from] == '[') {
            return false;
        } else if (string || number) {
            add(string ? Role.OTHER_STRING : Role.OTHER_NUMBER, from, to, -1, 0);
        }
        return true;
    }

    private void add(Role role, int from, int to, int measure, int nesting) {
        slots.add(new Slot(new Text(bytes, textFrom, from), role, measure, nesting));
        textFrom = to;
    }

    private long count(Predicate<Slot> kind) {
        return slots.stream().filter(kind).count();
    }
}
