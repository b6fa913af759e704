/** {@code --warm}: hands Python tasks to the helper in {@code src/main/python}, which forks them after their imports. */
package dev.stoker.warm;
