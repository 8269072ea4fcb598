package io.lowwater.cli.deploy;

import java.util.Map;

/**
 * The file system that holds saved state. Files go by their URIs. Only a file that does not exist counts as absent; any
 * other failure throws, since a job would otherwise start without the state that it has.
 */
interface StateFiles {
    /** The files of this name anywhere below the folder, each with the time of its last change. */
    Map<String, Long> find(String folder, String name);

    boolean exists(String file);

    /** Creates an empty file, with its folders, unless it exists. */
    void create(String file);

    /** Deletes the file if it exists. */
    void delete(String file);
}
