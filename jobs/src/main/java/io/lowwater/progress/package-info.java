/**
 * How far each topic is stored, and the stored watermarks. A job without saved state starts from here, and {@code wait},
 * {@code status} and {@code verify} read it.
 */
package io.lowwater.progress;
