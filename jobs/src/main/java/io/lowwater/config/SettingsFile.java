package io.lowwater.config;

import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Flattens a YAML file to dotted keys. Values stay as written, so a password of {@code 007} is no number. */
final class SettingsFile {
    private static final int DEEPEST = 12;

    private final Path file;
    private final Map<String, String> entries = new LinkedHashMap<>();

    private SettingsFile(Path file) {
        this.file = file;
    }

    static Map<String, String> read(Path file) {
        SettingsFile flat = new SettingsFile(file);
        try (Reader text = new UnicodeReader(Files.newInputStream(file))) {
            Node root = new Yaml().compose(text);
            if (root instanceof MappingNode mapping) {
                flat.addAll("", mapping, 0);
            } else if (root != null && !root.getTag().equals(Tag.NULL)) {
                throw flat.fault(root, "expected lines of the form 'key: value'");
            }
            return flat.entries;
        } catch (NoSuchFileException e) {
            throw new SettingsException("the settings file " + file + " does not exist");
        } catch (MarkedYAMLException e) {
            // The exception's own message quotes the line, which may hold a password.
            throw new SettingsException(
                    file + ", line " + (e.getProblemMark().getLine() + 1) + ": not valid YAML: " + e.getProblem());
        } catch (IOException | YAMLException e) {
            String cause = e.getCause() instanceof CharacterCodingException ? "save it as UTF-8" : e.getMessage();
            throw new SettingsException("cannot read the settings file " + file + ": " + cause);
        }
    }

    private void addAll(String prefix, MappingNode mapping, int depth) {
        if (depth > DEEPEST) {
            throw fault(mapping, "nested too deeply");
        }
        for (NodeTuple entry : mapping.getValue()) {
            String key = prefix + text(entry.getKeyNode());
            Node value = entry.getValueNode();
            boolean isEmpty = value.getTag().equals(Tag.NULL)
                    || (value instanceof MappingNode none && none.getValue().isEmpty());
            Optional<String> declaring = isEmpty ? NamedSettings.declaring(key) : Optional.empty();
            if (declaring.isPresent()) {
                // A name alone declares what it names.
                entries.putIfAbsent(declaring.get(), "");
            } else if (value instanceof SequenceNode list && list.getValue().isEmpty() && key.endsWith(".keep")) {
                // Empty text would leave the setting unset, which keeps every field.
                entries.put(key, "\n");
            } else if (value instanceof MappingNode
                    && key.matches("sensors\\.(sources\\.[^.]+\\.)?(fields\\.sensor-id|transform)")) {
                throw fault(value, "YAML takes braces for a mapping; put quotes around the value");
            } else if (value instanceof MappingNode nested) {
                addAll(key + ".", nested, depth + 1);
            } else if (!value.getTag().equals(Tag.NULL) && entries.put(key, textOrLines(value)) != null) {
                throw fault(entry.getKeyNode(), key + " is set twice");
            }
        }
    }

    private String textOrLines(Node node) {
        if (node instanceof SequenceNode list) {
            StringBuilder lines = new StringBuilder();
            list.getValue().forEach(item -> lines.append(text(item)).append('\n'));
            return lines.toString();
        }
        return text(node);
    }

    private String text(Node node) {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        throw fault(node, "expected a plain value");
    }

    private SettingsException fault(Node node, String problem) {
        return new SettingsException(file + ", line " + (node.getStartMark().getLine() + 1) + ": " + problem);
    }
}
