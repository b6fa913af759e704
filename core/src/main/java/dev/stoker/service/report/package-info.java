/** Accounts for GPU time, and works out whether {@code --fast} would have helped. */
package dev.stoker.service.report;
