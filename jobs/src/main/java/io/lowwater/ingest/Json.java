package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One JSON document as a flat table of its values, reused from record to record. A node is a row's number; the members
 * of an object or an array are the rows that follow it. Looking into {@link #ABSENT} gives {@link #ABSENT}.
 */
final class Json {
    static final int ROOT = 0;
    static final int ABSENT = -1;

    /** What a node holds. */
    enum Type {
        OBJECT,
        ARRAY,
        STRING,
        NUMBER,
        BOOLEAN,
        NULL
    }

    private static final int FIRST_CAPACITY = 64;

    private final FastJson fast = new FastJson(this);
    private Type[] types = new Type[FIRST_CAPACITY];
    private int[] starts = new int[FIRST_CAPACITY];
    private int[] ends = new int[FIRST_CAPACITY];
    private int[] successors = new int[FIRST_CAPACITY];
    private String[] names = new String[FIRST_CAPACITY];
    private int[] nameHashes = new int[FIRST_CAPACITY];
    private String[] texts = new String[FIRST_CAPACITY];
    private int size;
    private byte @Nullable [] bytes;
    private String characters = "";

    /** Starts a document without escapes, whose scalars are read from their places in the bytes. */
    void reset(byte[] source) {
        bytes = source;
        size = 0;
    }

    /** Starts a document whose scalars are given with {@link #setText}. */
    void reset(String source) {
        bytes = null;
        characters = source;
        size = 0;
    }

    /** Reads a document, or throws a {@link Refusal}. */
    void read(byte[] source, int from, int to) {
        if (!fast.read(source, from, to)) {
            PlainJson.read(source, from, to, this);
        }
    }

    /** The key that the next node had in an earlier document, and most likely has again. */
    @Nullable
    String likelyName() {
        return size < names.length ? names[size] : null;
    }

    int open(Type type, String name, int start) {
        if (size == types.length) {
            types = Arrays.copyOf(types, size * 2);
            starts = Arrays.copyOf(starts, size * 2);
            ends = Arrays.copyOf(ends, size * 2);
            successors = Arrays.copyOf(successors, size * 2);
            names = Arrays.copyOf(names, size * 2);
            nameHashes = Arrays.copyOf(nameHashes, size * 2);
            texts = Arrays.copyOf(texts, size * 2);
        }
        types[size] = type;
        names[size] = name;
        nameHashes[size] = name.hashCode();
        starts[size] = start;
        return size++;
    }

    /** Ends a node, after its members if it has any. */
    void close(int node, int end) {
        ends[node] = end;
        successors[node] = size;
    }

    void setText(int node, String text) {
        texts[node] = text;
    }

    /** The number of nodes. */
    int size() {
        return size;
    }

    /** An absent node counts as null. */
    Type type(int node) {
        return node == ABSENT ? Type.NULL : types[node];
    }

    boolean isNull(int node) {
        return type(node) == Type.NULL;
    }

    boolean isObject(int node) {
        return type(node) == Type.OBJECT;
    }

    boolean isContainer(int node) {
        return isObject(node) || type(node) == Type.ARRAY;
    }

    /** The key of an object's member. */
    String name(int node) {
        return names[node];
    }

    /** A string's value, a number or a boolean as written, the brackets of a container, or nothing for null. */
    String text(int node) {
        return switch (type(node)) {
            case OBJECT -> "{...}";
            case ARRAY -> "[...]";
            case NULL -> "";
            default -> bytes == null ? texts[node] : new String(bytes, starts[node], ends[node] - starts[node], UTF_8);
        };
    }

    /** The bytes in which {@link #start} and {@link #end} frame each scalar's text, if there are such. */
    byte @Nullable [] bytes() {
        return bytes;
    }

    int start(int node) {
        return starts[node];
    }

    int end(int node) {
        return ends[node];
    }

    /** A container as it was sent, or a scalar's text. */
    byte[] source(int node) {
        if (!isContainer(node)) {
            return text(node).getBytes(UTF_8);
        }
        return bytes == null
                ? characters.substring(starts[node], ends[node]).getBytes(UTF_8)
                : Arrays.copyOfRange(bytes, starts[node], ends[node]);
    }

    int first(int parent) {
        return parent != ABSENT && successors[parent] > parent + 1 ? parent + 1 : ABSENT;
    }

    int next(int parent, int member) {
        return member != ABSENT && successors[member] < successors[parent] ? successors[member] : ABSENT;
    }

    /** The member with this key. Of two, the last counts, as in {@code jsonb}. */
    int get(int object, String name) {
        int found = ABSENT;
        if (isObject(object)) {
            int hash = name.hashCode();
            for (int member = object + 1; member < successors[object]; member = successors[member]) {
                if (nameHashes[member] == hash && names[member].equals(name)) {
                    found = member;
                }
            }
        }
        return found;
    }

    /** The member with this key, or else the one that the key's dots lead to. */
    int find(int object, String path) {
        int found = get(object, path);
        if (found != ABSENT) {
            return found;
        }
        int dot = path.indexOf('.');
        return dot < 0 ? ABSENT : find(get(object, path.substring(0, dot)), path.substring(dot + 1));
    }
}
