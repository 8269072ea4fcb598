package io.lowwater.cli.testing;

import java.io.StringWriter;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.LoggerConfig;

/** All that this JVM, with its Flink cluster, logs from INFO upward while this is open. */
public final class CapturedLog implements AutoCloseable {
    private final StringWriter text = new StringWriter();
    private final Appender appender =
            WriterAppender.newBuilder().setName("captured").setTarget(text).build();
    private final LoggerConfig root =
            LoggerContext.getContext(false).getConfiguration().getRootLogger();
    private final Level level = LogManager.getRootLogger().getLevel();

    public CapturedLog() {
        appender.start();
        root.addAppender(appender, Level.INFO, null);
        Configurator.setRootLevel(Level.INFO);
    }

    public String text() {
        return text.toString();
    }

    @Override
    public void close() {
        Configurator.setRootLevel(level);
        root.removeAppender(appender.getName());
        appender.stop();
    }
}
