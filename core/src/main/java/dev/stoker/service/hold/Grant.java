package dev.stoker.service.hold;

import dev.stoker.board.Post;
import dev.stoker.model.Hold;
import dev.stoker.plan.Plan;

/** Devices that this process has been given. They are held until the post is removed or the process ends. */
public record Grant(Plan.Placement place, Hold hold, Post post) {}
