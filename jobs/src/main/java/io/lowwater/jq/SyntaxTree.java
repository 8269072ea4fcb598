package io.lowwater.jq;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.JsonQuery;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;

/**
 * Walks a compiled program, notes its functions, and wraps each expression that can loop or make a value grow. The library has no visitor and no
 * way to stop a program, so this goes by reflection. JqProgramTest fails if a new version of the library renames what it looks for.
 */
final class SyntaxTree {
    private static final Set<String> WRAPPED = Set.of(
            "FunctionCall",
            "BracketExtractFieldAccess",
            "RecursionOperator",
            "Tuple",
            "PlusExpression",
            "MultiplyExpression",
            "StringInterpolation");

    private final UnaryOperator<Expression> wrapper;
    private final Set<String> called = new LinkedHashSet<>();
    private final Set<String> defined = new HashSet<>();

    SyntaxTree(JsonQuery query, UnaryOperator<Expression> wrapper) {
        this.wrapper = wrapper;
        try {
            visitMembers(query);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The functions that the program calls and does not define, each as {@code NAME/ARITY}. */
    List<String> undefinedFunctions() {
        return called.stream().filter(function -> !defined.contains(function)).toList();
    }

    /** Returns what is to take the node's place. */
    private @Nullable Object visit(@Nullable Object node) throws IllegalAccessException {
        if (node instanceof List<?> list) {
            List<@Nullable Object> visited = new ArrayList<>();
            for (Object element : list) {
                visited.add(visit(element));
            }
            return visited;
        }
        if (node == null
                || node instanceof Enum<?>
                || !node.getClass().getName().startsWith("net.thisptr.jackson.jq.internal")) {
            return node;
        }
        String kind = node.getClass().getSimpleName();
        if (kind.equals("FunctionCall")) {
            called.add(FieldUtils.readField(node, "name", true) + "/"
                    + arguments(node).size());
        } else if (kind.equals("FunctionDefinition")) {
            defined.add(FieldUtils.readField(node, "fname", true) + "/"
                    + arguments(node).size());
            arguments(node).forEach(name -> defined.add(name.toString().replace("$", "") + "/0"));
        }
        visitMembers(node);
        return WRAPPED.contains(kind) ? wrapper.apply((Expression) node) : node;
    }

    private void visitMembers(Object node) throws IllegalAccessException {
        for (Field member : FieldUtils.getAllFieldsList(node.getClass())) {
            if (!Modifier.isStatic(member.getModifiers())) {
                FieldUtils.writeField(member, node, visit(FieldUtils.readField(member, node, true)), true);
            }
        }
    }

    private static List<?> arguments(Object function) throws IllegalAccessException {
        return (List<?>) FieldUtils.readField(function, "args", true);
    }
}
