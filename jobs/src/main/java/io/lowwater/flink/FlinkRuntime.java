package io.lowwater.flink;

import io.lowwater.LowwaterException;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** What the pipeline needs from Flink's runtime beside its operators. */
public final class FlinkRuntime {
    private FlinkRuntime() {}

    /** The failure that ends the job for good, for a fault that no restart can cure. */
    public static RuntimeException withoutRestart(LowwaterException cause) {
        return new SuppressRestartsException(cause);
    }

    /** The release of the Flink that runs this code. */
    public static String version() {
        return EnvironmentInformation.getVersion();
    }
}
