package dev.stoker.bench;

/**
 * Stoker's PTX. Each module states the oldest version and target that has its instructions, so that any driver can
 * compile it for any later device.
 */
final class Kernels {
    static final int THREADS = 256;

    /** What a thread of {@link #COPY} moves. */
    static final int COPIED_BYTES = 16;

    static final String COPY_INSTRUCTION = "ld.global.v4.u32 + st.global.v4.u32";

    static final String COPY = module("6.0", 50, "copy(.param .u64 target, .param .u64 source)", """
            .reg .b32 %word<4>;
            .reg .b64 %offset, %from, %to;
            mul.wide.u32 %offset, %thread, 16;
            ld.param.u64 %from, [source];
            cvta.to.global.u64 %from, %from;
            add.u64 %from, %from, %offset;
            ld.param.u64 %to, [target];
            cvta.to.global.u64 %to, %to;
            add.u64 %to, %to, %offset;
            ld.global.v4.u32 {%word0, %word1, %word2, %word3}, [%from];
            st.global.v4.u32 [%to], {%word0, %word1, %word2, %word3};
            """);

    private Kernels() {}

    /**
     * A kernel that runs {@code round} again and again. Each lane of a warp reads 96 bytes of operands: %a0 to %a3,
     * %b0 and %b1, two unused words, and the sums %c0 to %c15. Each thread stores its sums at the end.
     */
    static String arithmetic(String version, int target, String name, String round) {
        return module(
                version,
                target,
                name + "(.param .u64 results, .param .u64 operands, .param .u64 rounds)",
                """
                .reg .pred %more;
                .reg .b32 %lane, %left, %a<4>, %b<2>;
                .reg .f32 %c<16>;
                .reg .b64 %offset, %at, %count;
                and.b32 %lane, %thread, 31;
                mul.wide.u32 %offset, %lane, 96;
                ld.param.u64 %at, [operands];
                cvta.to.global.u64 %at, %at;
                add.u64 %at, %at, %offset;
                ld.global.v4.b32 {%a0, %a1, %a2, %a3}, [%at];
                ld.global.v2.b32 {%b0, %b1}, [%at+16];
                ld.global.v4.f32 {%c0, %c1, %c2, %c3}, [%at+32];
                ld.global.v4.f32 {%c4, %c5, %c6, %c7}, [%at+48];
                ld.global.v4.f32 {%c8, %c9, %c10, %c11}, [%at+64];
                ld.global.v4.f32 {%c12, %c13, %c14, %c15}, [%at+80];
                ld.param.u64 %count, [rounds];
                cvt.u32.u64 %left, %count;
                again:
                """ + round + """
                sub.u32 %left, %left, 1;
                setp.ne.u32 %more, %left, 0;
                @%more bra.uni again;
                mul.wide.u32 %offset, %thread, 64;
                ld.param.u64 %at, [results];
                cvta.to.global.u64 %at, %at;
                add.u64 %at, %at, %offset;
                st.global.v4.f32 [%at], {%c0, %c1, %c2, %c3};
                st.global.v4.f32 [%at+16], {%c4, %c5, %c6, %c7};
                st.global.v4.f32 [%at+32], {%c8, %c9, %c10, %c11};
                st.global.v4.f32 [%at+48], {%c12, %c13, %c14, %c15};
                """);
    }

    /** The body finds the thread's number within the grid in %thread. */
    private static String module(String version, int target, String signature, String body) {
        return ".version " + version + "\n.target sm_" + target + "\n.address_size 64\n.visible .entry " + signature
                + "\n" + """
                {
                .reg .b32 %block, %width, %thread;
                mov.u32 %block, %ctaid.x;
                mov.u32 %width, %ntid.x;
                mov.u32 %thread, %tid.x;
                mad.lo.u32 %thread, %block, %width, %thread;
                """ + body + "ret;\n}\n";
    }
}
