package io.lowwater.jq;

import com.fasterxml.jackson.databind.JsonNode;
import net.thisptr.jackson.jq.Expression;

/** Ends a run that takes too many steps. A limit on time would let a busy machine refuse a message that a replay accepts. */
final class StepLimit {
    private static final int MOST_STEPS = 2_000_000;
    private static final int DEEPEST = 300;

    /** A value costs one more step for so many of its characters or elements, which also limits how far it can grow. */
    private static final int SIZE_PER_STEP = 16;

    private long steps;
    private int depth;

    void reset() {
        steps = 0;
        depth = 0;
    }

    /** The same expression, with a step for each call of it and each of its outputs. */
    Expression counting(Expression expression) {
        return (scope, input, path, output, requiresPath) -> {
            take(1);
            if (++depth > DEEPEST) {
                throw new JqProgram.Failure("it recurses too deeply");
            }
            try {
                expression.apply(
                        scope,
                        input,
                        path,
                        (value, valuePath) -> {
                            take(1 + size(value) / SIZE_PER_STEP);
                            output.emit(value, valuePath);
                        },
                        requiresPath);
            } finally {
                depth--;
            }
        };
    }

    private static int size(JsonNode value) {
        return value.isTextual() ? value.textValue().length() : value.size();
    }

    private void take(int more) {
        steps += more;
        if (steps > MOST_STEPS) {
            throw new JqProgram.Failure("it takes more than " + MOST_STEPS + " steps");
        }
    }
}
