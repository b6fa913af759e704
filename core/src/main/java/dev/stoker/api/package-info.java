/**
 * Runs a function on a core, a GPU or a cluster. Start at {@link dev.stoker.api.Stoker}.
 *
 * <p>This is the only package of Stoker that programs may import. Nothing in it takes or returns null unless it says
 * so, though a function may return null.
 */
@NullMarked
package dev.stoker.api;

import org.jspecify.annotations.NullMarked;
