package io.lowwater.cli.connectors;

/** A real change-data tool in a process of its own. */
interface Connector extends AutoCloseable {
    /** Starts with no position in the database's log, and so sends every row before it follows the log. */
    void startWithSnapshot() throws Exception;

    /** Stores the position that the connector has reached, and goes on. */
    void savePosition() throws Exception;

    /** Ends the process with SIGKILL. The next start repeats everything since {@link #savePosition}. */
    void kill() throws Exception;

    /** Starts from the stored position. */
    void resume() throws Exception;

    /** Stops and discards the position, as when the database has dropped that part of its log. */
    void losePosition() throws Exception;

    /** Fails if the connector has given up. */
    void checkAlive() throws Exception;
}
