/** The messages of the change-data tools, each read into one {@link io.lowwater.format.envelope.Envelope}. */
@NullMarked
package io.lowwater.format.envelope;

import org.jspecify.annotations.NullMarked;
