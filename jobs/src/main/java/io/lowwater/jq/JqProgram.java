package io.lowwater.jq;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.thisptr.jackson.jq.BuiltinFunctionLoader;
import net.thisptr.jackson.jq.JsonQuery;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.Versions;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** A compiled jq program. The same input always gives the same outputs, or the same failure. An instance serves one thread. */
public final class JqProgram {
    private static final Scope BUILT_INS = builtIns();

    /** A replay must give the same records, so nothing may depend on when or where a program runs. */
    private static final Set<String> UNREPEATABLE = Set.of("now/0", "env/0");

    private final String text;
    private final JsonQuery query;
    private final StepLimit steps = new StepLimit();

    /** A program has failed on its input. */
    public static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failure(@Nullable String why) {
            super(why, null, false, false);
        }
    }

    /** Throws {@link IllegalArgumentException}, with the position of the fault, if the text is no program. */
    public JqProgram(String text) {
        this.text = text;
        try {
            query = JsonQuery.compile(text, Versions.JQ_1_6);
        } catch (JsonQueryException e) {
            Matcher position = Pattern.compile("line \\d+, column \\d+")
                    .matcher(String.valueOf(ExceptionUtils.getRootCause(e).getMessage()));
            throw new IllegalArgumentException(
                    "it does not compile as jq" + (position.find() ? ", at " + position.group() : ""), e);
        }
        SyntaxTree tree = new SyntaxTree(query, steps::counting);
        for (String function : tree.undefinedFunctions()) {
            if (UNREPEATABLE.contains(function)
                    || !BUILT_INS.getLocalFunctions().containsKey(function)) {
                throw new IllegalArgumentException(
                        "the function " + function + ", at " + position(text, function.replaceFirst("/.*", ""))
                                + (UNREPEATABLE.contains(function)
                                        ? ", would give other records in a replay"
                                        : ", does not exist"));
            }
        }
    }

    /** Returns the text if it is a program, and otherwise throws as the constructor does. */
    public static String checked(String text) {
        return new JqProgram(text).text;
    }

    /** Gives each output to the taker, or throws a {@link Failure}. The variables are named without their {@code $}. */
    public void run(JsonNode input, Map<String, JsonNode> variables, Consumer<JsonNode> taker) {
        Scope scope = Scope.newChildScope(BUILT_INS);
        variables.forEach(scope::setValue);
        steps.reset();
        try {
            query.apply(scope, input, taker::accept);
        } catch (JsonQueryException e) {
            throw new Failure(e.getMessage());
        } catch (StackOverflowError e) {
            throw new Failure("it recurses too deeply");
        } catch (OutOfMemoryError e) {
            // One step, such as repeating a text, can ask for any amount before it is counted.
            throw new Failure("it makes a value that is too large");
        }
    }

    private static String position(String text, String word) {
        String before = text.substring(
                0,
                Pattern.compile("(?<![\\w.$])" + Pattern.quote(word) + "\\b")
                        .matcher(text)
                        .results()
                        .findFirst()
                        .map(MatchResult::start)
                        .orElse(0));
        return "line " + (1 + before.chars().filter(c -> c == '\n').count()) + ", column "
                + (before.length() - before.lastIndexOf('\n'));
    }

    private static Scope builtIns() {
        Scope scope = Scope.newEmptyScope();
        BuiltinFunctionLoader.getInstance().loadFunctions(JqProgram.class.getClassLoader(), Versions.JQ_1_6, scope);
        scope.addFunction(
                "round", 0, (outer, arguments, input, path, output, version) -> output.emit(round(input), null));
        return scope;
    }

    /** Rounds halves away from zero, as jq does. The library's own function would turn NaN into 0, which would pass for a reading. */
    private static JsonNode round(JsonNode value) throws JsonQueryException {
        if (!value.isNumber()) {
            throw new JsonQueryException("round needs a number");
        }
        double number = value.doubleValue();
        // A larger double has no fraction.
        return Math.abs(number) < 0x1p52
                ? new LongNode((long) Math.signum(number) * Math.round(Math.abs(number)))
                : value;
    }
}
