/* Where the bytes of tables, structs, unions and vectors lie, in memory and in calls. */
#include "direct.h"
#include "expected.h"

#define ON_BOTH (ON_CPU | ON_CUDA)

DEVICE_TEST_ON(ON_BOTH, vectors_of_three_take_the_room_of_four_in_tables)
{
    EXPECT_OUT("-cl-std=CL3.0",
               "constant char3 bytes[] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};\n"
               "constant struct { short3 a[2]; char b; double3 c; int d; } mixed[] = {\n"
               "  {{{1, 2, 3}, {4, 5, 6}}, 7, {8, 9, 10}, 11}, {{{12, 13, 14}, {15, 16, 17}}, 18, {19, 20, 21}, 22}};\n"
               "global ulong3 wide[2][2] = {{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}}};\n"
               "global float3 lone = {5, 6, 7};\n" KERNEL
               "  float3 own[] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};\n"
               "  out[l] = bytes[l].x * bytes[l].z;\n"
               "  out[4 + l] = mixed[l / 2].a[l % 2].y + 100 * mixed[l / 2].b;\n"
               "  out[8 + l] = mixed[l % 2].c.z + 100 * mixed[l / 2].d;\n"
               "  out[12 + l] = wide[l / 2][l % 2].z + 10 * lone.z;\n"
               "  out[16 + l] = own[l].y;\n"
               "}\n",
               3, 24, 63, 120, 702, 705, 1813, 1816, 1110, 1121, 2210, 2221, 73, 76, 79, 70, 2, 5, 8, 11);
}

DEVICE_TEST_ON(ON_BOTH, local_vectors_of_three_spare_their_neighbours)
{
    EXPECT_OUT(NULL,
               KERNEL "  local int3 a; local int b; local uchar3 c; local uchar d; local double3 e; local double f;\n"
                      "  if (l == 0) b = 2 * one, d = 4 * one, f = 6 * one, room[0] = 7;\n" SYNC
                      "  if (l == 1) a = one, c = (uchar)(3 * one), e = 5 * one;\n" SYNC
                      "  if (l == 2) vstore8((int8)(a.z, b, c.z, d, e.z, f, room[0], 0), 0, out);\n"
                      "}\n",
               1, 2, 3, 4, 5, 6, 7);
}

DEVICE_TEST_ON(ON_BOTH, tables_point_to_strings_to_each_other_and_to_themselves)
{
    EXPECT_OUT("-cl-std=CL3.0",
               "struct state { char mark; constant struct state *next; constant char *word; };\n"
               "extern constant struct state odd[2];\n"
               "constant struct state even[2] = {{1, &odd[1], \"ab\"}, {2, even, \"cde\" + 1}};\n"
               "constant struct state odd[2] = {{3, 0, 0}, {4, &even[1], \"f\"}};\n"
               "global int numbers[] = {5, 6, 7};\n"
               "global struct { int *plain; global int *named; ulong bits; } links[] = {\n"
               "  {numbers + 2, numbers + 1, (ulong)numbers}, {0, numbers}};\n"
               "constant struct __attribute__((packed)) { char c; constant char *p; char d; } tight[] = {\n"
               "  {8, \"gh\", 9}, {10, \"ij\" + 1, 11}};\n" KERNEL "  constant struct state *at = even;\n"
               "  for (int i = 0; i < l; i++) at = at->next;\n"
               "  out[l] = at->mark + 10 * (at->word[0] - 'a');\n"
               "  out[4 + l] = links[l % 2].plain ? *links[l % 2].plain : *links[l % 2].named;\n"
               "  out[8 + l] = tight[l % 2].c + tight[l % 2].d + 100 * (*tight[l % 2].p - 'a');\n"
               "  out[12 + l] = ((global int *)links[one - 1].bits)[l % 3] + 10 * !odd[l % 2].next;\n"
               "}\n",
               1, 54, 32, 1, 7, 5, 7, 5, 617, 921, 617, 921, 15, 6, 17, 5);
}

DEVICE_TEST_ON(ON_BOTH, a_table_or_a_switch_chooses_among_strings)
{
    EXPECT_OUT(NULL,
               "constant char *constant names[] = {\"one\", \"two\", \"three\", \"four\"};\n"
               "constant char *name(int i) {\n"
               "  switch (i) { case 1: return \"un\"; case 2: return \"deux\"; case 3: return \"trois\"; }\n"
               "  return \"plus\";\n"
               "}\n" KERNEL "  out[l] = names[l][one];\n"
               "  out[4 + l] = name(l + one)[one];\n"
               "}\n",
               'n', 'w', 'h', 'o', 'n', 'e', 'r', 'l');
}

DEVICE_TEST_ON(ON_BOTH, tables_and_switches_hold_addresses_of_local_variables)
{
    EXPECT_OUT(NULL,
               KERNEL "  local int a[2], b[2], c[2], d[2];\n"
                      "  local int *all[] = {a, b + 1, c, d + 1}, *chosen = a;\n"
                      "  *all[l] = 10 + l;\n" SYNC "  switch (l + one) {\n"
                      "  case 1: chosen = d + 1; break;\n"
                      "  case 2: chosen = c; break;\n"
                      "  case 3: chosen = b + 1; break;\n"
                      "  case 5: chosen = b; break;\n"
                      "  case 6: chosen = d; break;\n"
                      "  }\n"
                      "  out[l] = *chosen;\n"
                      "}\n",
               13, 12, 11, 10);
}

DEVICE_TEST_ON(ON_BOTH, null_is_the_same_however_a_local_pointer_gets_it)
{
    const char *uses = "  out[l] = !!zeroed.p[l] + 2 * !!listed[l] + 4 * (zeroed.p[l] == listed[l]);\n"
                       "  out[4 + l] = !!first + 2 * (zeroed.p[l] == first);\n"
                       "}\n";
    const char *setting = "  struct { int pad[30]; local uchar *p[4]; } zeroed = {{one}};\n"
                          "  local uchar *listed[4] = {0, 0, 0, 0};\n"
                          "  zeroed.p[one] = listed[2 * one] = first;\n";
    EXPECT_OUT(NULL, formatted(KERNEL "local uchar *first = room;\n%s%s", setting, uses), 4, 1, 2, 4, 1, 3, 1, 1);
    EXPECT_OUT(NULL, formatted(KERNEL "local uchar first[8];\n%s%s", setting, uses), 4, 1, 2, 4, 1, 3, 1, 1);
}

DEVICE_TEST_ON(ON_BOTH, null_survives_casts_between_address_spaces)
{
    EXPECT_OUT(
        "-cl-std=CL3.0",
        NOINLINE
        "int is_set(int *p) { return p != 0; }\n" NOINLINE "int is_set_local(local int *p) { return p != 0; }\n" KERNEL
        "  local int s[4];\n"
        "  int mine = one;\n"
        "  local int *named = l == one ? s : 0;\n"
        "  int *plain = l == 2 * one ? (int *)s : 0, *own = l == 3 * one ? &mine : 0;\n"
        "  out[l] = is_set(named) + 2 * is_set_local((local int *)plain) + 4 * is_set(own) + 8 * is_set(plain);\n"
        "  out[4 + l] = (plain ? 1 : 0) + 2 * (own ? *own : 0) + 4 * ((int *)named == 0);\n"
        "}\n",
        0, 1, 10, 4, 4, 0, 5, 6);
}

DEVICE_TEST_ON(ON_BOTH, casts_into_the_wrong_address_space_give_null)
{
    EXPECT_OUT("-cl-std=CL3.0",
               "global int variable;\n"
               "int spaces(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }\n"
               "int read(int *p) { return get_fence(p) == CLK_LOCAL_MEM_FENCE ? *(local int *)p : *(global int *)p; }\n"
               "union either { global int *g; local int *l; constant int *c; };\n"
               "constant int table[] = {5, 6};\n" KERNEL "  local int s[4];\n"
               "  int mine;\n"
               "  if (l) return;\n"
               "  vstore4((int4)(spaces(out), spaces(s + 1), spaces(&mine), spaces(&variable)), 0, out);\n"
               "  s[one] = 7;\n"
               "  out[4] = read(s + one) + 10 * read(out + one) + 100 * spaces((local int *)room);\n"
               "  union either u = {.l = s + one};\n"
               "  out[5] = one ? *u.l : *u.g;\n"
               "  u.c = table + one;\n"
               "  out[6] = one ? *u.c : *u.l;\n"
               "}\n",
               1, 2, 4, 1, 227, 7, 6);
}

DEVICE_TEST_ON(ON_BOTH, a_cast_that_gives_null_is_not_read_through)
{
    EXPECT_OUT("-cl-std=CL3.0",
               "global int variable[4] = {1, 2, 3, 4};\n"
               "int sum(int *p) { return (to_global(p) ? to_global(p)[1] : 10) + (to_local(p) ? to_local(p)[2] : 100); "
               "}\n" KERNEL "  local int s[4];\n"
               "  int own[4] = {one, one, one, one};\n"
               "  s[l] = 5 + l;\n" SYNC "  out[l] = l == 0 ? sum(own) : l == 1 ? sum(s) : sum(variable);\n"
               "}\n",
               110, 17, 102, 102);
}

DEVICE_TEST_ON(ON_BOTH, a_local_pointer_is_not_zero_as_a_number)
{
    EXPECT_OUT(NULL, KERNEL "  local uchar *p = l % 2 ? room : 0;\n  out[l] = (size_t)p ? 1 : 2;\n}\n", 2, 1, 2, 1);
}

TEST(a_test_for_null_takes_no_local_memory_where_its_answer_is_plain)
{
    EXPECT(*ptx_of(build(NULL, "void put(local int *p, int i) { if (p) p[i] = i; }\n"
                               "kernel void k(global int *o) { local int s[12288]; put(s, *o); *o = s[o[1]]; }")));
}

DEVICE_TEST_ON(ON_BOTH, what_a_call_stores_in_private_memory_differs_between_work_items)
{
    const char *source = NOINLINE "void put(int *to, int value) { to[2] = value; }\n" KERNEL "  int own[4];\n"
                                  "  put(own, 1 << l);\n"
                                  "  atomic_add(out, own[2]);\n"
                                  "}\n";
    EXPECT_OUT(NULL, source, 15);
    EXPECT(strstr(ptx_of(build(NULL, source)), "%laneid")); /* see ptx/parameters.h */
}

TEST(copies_of_a_struct_for_successive_calls_share_the_gpus_private_memory)
{
    const char *source = "typedef struct { int v[16384]; } big;\n" NOINLINE
                         "int at(big b, int i) { b.v[i + 1] = 3; return b.v[2 * i]; }\n"
                         "#define THRICE(x) x x x\n"
                         "kernel void k(global int *o) {\n"
                         "  big b;\n"
                         "  for (int i = 0; i < 16384; i++) b.v[i] = *o * i;\n"
                         "  THRICE(THRICE(*o = at(b, *o & 255);))\n"
                         "}\n";
    EXPECT(*ptx_of(build(NULL, source)));
}

DEVICE_TEST_ON(ON_BOTH, a_table_may_be_aligned_beyond_what_a_kernel_can_tell_and_hold_wide_numbers)
{
    EXPECT_OUT(NULL,
               "constant __int128 t[4] __attribute__((aligned(512))) = {1, (__int128)2 << 64, -3, 4};\n" KERNEL
               "  for (constant __int128 *p = t; p <= t + l; p++) out[l] += (int)*p + 10 * (int)(*p >> 64);\n"
               "}\n",
               1, 21, 8, 12);
}

DEVICE_TEST_ON(ON_BOTH, short_vectors_pass_through_calls)
{
    static const char *const elements[] = {"char", "uchar", "short", "ushort", "half", "int", "double"};
    static const int widths[] = {2, 3, 4, 8, 16};
    for (size_t e = 0; e < COUNT_OF(elements); e++) {
        const char *functions = "", *calls = "";
        for (size_t w = 0; w < COUNT_OF(widths); w++) {
            const char *type = formatted("%s%d", elements[e], widths[w]);
            functions = formatted("%s" NOINLINE "%s f%zu(char c, %s a, %s b) { a.s0 = c; return a - b; }\n", functions,
                                  type, w, type, type);
            calls =
                formatted("%s{ %s a = (%s)(9 * one), b = (%s)l; a.s%x += one; a = f%zu(5 + l, a, b);\n"
                          "  a += f%zu(3, (%s)3, (%s)3);\n"
                          "  out[%zu + l] = a.s0 + 10 * a.s%x; }\n",
                          calls, type, elements[e], elements[e], widths[w] - 1, w, w, type, type, 4 * w, widths[w] - 1);
        }
        EXPECT_OUT(NULL, formatted("%s" KERNEL "%s}\n", functions, calls), 105, 95, 85, 75, 105, 95, 85, 75, 105, 95,
                   85, 75, 105, 95, 85, 75, 105, 95, 85, 75);
    }
}

#define UNIONS                                                                       \
    "typedef union { struct { short a; long b; } parts; uchar bytes[16]; } holed;\n" \
    "typedef union { int3 three; int four[4]; } wide;\n"                             \
    "typedef struct { uchar2 tag; holed h; wide w; } both;\n"

DEVICE_TEST_ON(ON_BOTH, unions_keep_every_byte_through_calls)
{
    const char *source =
        UNIONS "HOW both make(int n) {\n"
               "  both b = {{n, n + 1}};\n"
               "  for (int i = 0; i < 16; i++) b.h.bytes[i] = n + i, b.w.four[i % 4] = n * i;\n"
               "  return b;\n"
               "}\n"
               "HOW both again(int n) { return make(n); }\n"
               "HOW __attribute__((const)) wide last(both b) { b.w.four[3]++; return b.w; }\n"
               "HOW int byte(holed h, int i) { return h.bytes[i]++; }\n" KERNEL "  both b = again(one + l);\n"
               "  out[l] = byte(b.h, 3 + l) + 100 * byte(b.h, 3 + l);\n"
               "  out[4 + l] = last(b).four[3] + 100 * b.w.four[3];\n"
               "  out[8 + l] = make(l).tag.y;\n"
               "}\n";
    static const char *const ways[] = {"-DHOW=", "-DHOW=__attribute__((noinline))"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        EXPECT_OUT(ways[i], source, 404, 606, 808, 1010, 1516, 3031, 4546, 6061, 1, 2, 3, 4);
}

DEVICE_TEST_ON(ON_BOTH, a_large_struct_is_returned_and_passed_whole)
{
    EXPECT_OUT(NULL,
               "typedef struct { short v[6000]; } big;\n"
               "big squares(int from) { big b; for (int i = 0; i < 6000; i++) b.v[i] = from + i; return b; }\n" NOINLINE
               "big turned(big b, int i) { b.v[i] = -b.v[i]; return b; }\n" KERNEL
               "  out[l] = turned(squares(l), 5999).v[5998 + l % 2];\n"
               "}\n",
               5998, -6000, 6000, -6002);
}

DEVICE_TEST_ON(ON_BOTH, work_items_store_different_components_of_one_vector)
{
    EXPECT_OUT(NULL,
               "void set(local uchar8 *v, int l) { if (l % 2) v->s75 = (uchar)l; else v->lo.odd += (uchar)l; }\n" KERNEL
               "  global int4 *whole = (global int4 *)out;\n"
               "  global int3 *three = (global int3 *)out + 1;\n"
               "  local uchar8 v;\n"
               "  (*whole)[l] = 1 + l;\n"
               "  if (l == 0) three->x = 5; else if (l == 1) three->zy = (int2)(7, 6); else if (l == 2) out[7] = 8;\n"
               "  if (l == 0) v = (uchar)one;\n" SYNC "  if (l >= 2) set(&v, l);\n" SYNC
               "  if (l == 0) vstore8(convert_int8(v), 1, out);\n"
               "}\n",
               1, 2, 3, 4, 5, 6, 7, 8, 1, 3, 1, 3, 1, 3, 1, 3);
}

TEST(a_store_to_a_component_touches_nothing_else)
{
    const char *ptx = ptx_of(build(NULL, "kernel void k(global float4 *v, int i) { v[0].z = 1; v[1][i] = 2; }"));
    EXPECT(!strstr(ptx, "ld.global") && !strstr(ptx, "st.global.v"));
}

#define ALIGNED(n) "__attribute__((aligned(" #n ")))"

DEVICE_TEST_ON(ON_BOTH, variables_keep_a_large_alignment)
{
    EXPECT_OUT(
        "-cl-std=CL3.0",
        "constant char c0[3] = {1, 2, 3}, c1[3] " ALIGNED(
            256) " = {1, 2, 3};\n"
                 "global char g0[3] " ALIGNED(4096) ", g1[3] " ALIGNED(
                     256) ";\n" KERNEL
                          "  local char l0[4], l1[4] " ALIGNED(
                              1024) ";\n"
                                    "  char p0[4], p1[4] " ALIGNED(
                                        4096) ";\n"
                                              "  l0[l] = l1[l] = p0[l] = p1[l] = g0[l % 3] + g1[l % 3] + c0[l % 3] + "
                                              "c1[l % 3];\n" SYNC "  volatile uintptr_t at[] = {(uintptr_t)c1, "
                                              "(uintptr_t)g1, (uintptr_t)l1, (uintptr_t)p1};\n"
                                              "  out[l] = at[l] % (l == 2 ? 1024 : l == 3 ? 4096 : 256);\n"
                                              "  out[4 + l] = l0[l * one] + l1[l * one] + p0[l * one] + p1[l * one];\n"
                                              "}\n",
        0, 0, 0, 0, 8, 16, 24, 8);
}

TEST(the_gpu_refuses_an_alignment_that_it_cannot_keep)
{
    static const char *const variables[] = {"constant int v " ALIGNED(512) " = 1;", "local int v " ALIGNED(2048) ";"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *source = formatted("kernel void k(global ulong *o) { %s *o = (ulong)&v %% 512; }", variables[i]);
        const struct code *code;
        EXPECT_EQUAL(try_generate(build(NULL, source), (struct target){.kind = TARGET_PTX, .sm = 80},
                                  (struct variant){0}, &code),
                     CL_BUILD_PROGRAM_FAILURE);
        EXPECT(strstr(last_log(), "is aligned to"));
    }
}

DEVICE_TEST_ON(ON_BOTH, an_index_chooses_the_element_of_a_vector_in_any_memory)
{
    EXPECT_OUT(NULL,
               KERNEL "  local long4 shared[4];\n"
                      "  double2 own[4];\n"
                      "  for (int i = 0; i < 4; i++) own[i * one] = (double2)(1, 2) * i;\n"
                      "  shared[l] = (long4)(4, 5, 6, 7) * l;\n" SYNC
                      "  out[l] = shared[3 - l][l % 3 * one] + 100 * own[l][(l + 1) % 2 * one];\n" SYNC
                      "  long4 changed = shared[l];\n"
                      "  changed[l % 3 * one] = 7;\n"
                      "  out[8 + l] = one;\n"
                      "  shared[l] = changed;\n" SYNC "  out[4 + l] = shared[3 - l].x + 100 * shared[3 - l].z;\n"
                      "}\n",
               12, 110, 406, 300, 1807, 708, 604, 7, 1, 1, 1, 1);
}

DEVICE_TEST_ON(ON_BOTH, an_index_that_wraps_is_not_reckoned_from_its_neighbour)
{
    EXPECT_OUT(NULL,
               KERNEL "  int near = (l + 16) * one, far = (uint)near + 0x7FFFFFF1u; global int *p = out - 16;\n"
                      "  p[near] = l; p[far + 0x8000000FL + 4] = l + 4; }",
               0, 1, 2, 3, 4, 5, 6, 7);
}

DEVICE_TEST_ON(ON_BOTH, an_index_wraps_around_in_its_own_type)
{
    static const struct {
        const char *index;
        int want[GROUP];
    } rows[] = {
        {"(char)(l * 16 + 100)", {100, 116, -124, -108}},
        {"(uchar)(out[4 + l] = 40 * l * one + 200)", {200, 240, 24, 64}},
        {"(char)(out[4 + l] = 40 * l * one + 200)", {-56, -16, 24, 64}},
        {"(int)((l + 0x7FFFFFFFu * one) + 0x7FFFFFFFu)", {-2, -1, 0, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const int *want = rows[i].want, stored = strstr(rows[i].index, "out") != NULL;
        EXPECT_OUT(
            formatted("\"-DINDEX=%s\"", rows[i].index),
            "#define FOUR(x) x, x + 1, x + 2, x + 3\n"
            "#define ROW(x) FOUR(x), FOUR(x + 4), FOUR(x + 8), FOUR(x + 12)\n"
            "#define ROWS(x) ROW(x), ROW(x + 16), ROW(x + 32), ROW(x + 48)\n"
            "constant int ramp[1024] = {ROWS(-128), ROWS(-64), ROWS(0), ROWS(64), ROWS(128), ROWS(192)};\n" KERNEL
            "  constant int *middle = ramp + 128 * one;\n"
            "  out[l] = middle[INDEX];\n"
            "}\n",
            want[0], want[1], want[2], want[3], 200 * stored, 240 * stored, 280 * stored, 320 * stored);
    }
}

DEVICE_TEST_ON(ON_BOTH, the_same_local_bytes_read_as_shorts_and_as_chars)
{
    const char *source = KERNEL "  ((local uint *)room)[l] = 0x01020304 * (l + one);\n" SYNC
                                "  ushort4 s = select((ushort4)l, ((local ushort4 *)room)[1], (short4)-(l % 2));\n"
                                "  uchar4 c = abs_diff((uchar4)l, ((local uchar4 *)room)[3]);\n"
                                "  char2 d = ((local char2 *)room)[1] - (char)(8 * l);\n"
                                "  vstore4((int4)(s.z, s.w, c.w + c.z, d.y), l, out);\n"
                                "}\n";
    EXPECT_OUT(NULL, source, 0, 0, 12, 1, 0xC10, 0x408, 10, -7, 2, 2, 8, -15, 0xC10, 0x408, 6, -23);
    /* See ptx/unpacking.h. */
    const char *ptx = ptx_of(build(NULL, source));
    EXPECT(!strstr(ptx, "\t{%rs") && !strstr(ptx, "tmp"));
}

DEVICE_TEST(a_launch_may_take_local_memory_to_its_last_byte)
{
    cl_kernel kernel = make_kernel(NULL, "kernel void k(global int *out, int last, local char *rest) {\n"
                                         "  local char a[5]; local long b;\n"
                                         "  if (get_local_id(0)) a[last % 5] = 1, b = 20, rest[last] = 3;\n" SYNC
                                         "  *out = a[last % 5] + b + 100 * rest[last];\n"
                                         "}\n");
    cl_ulong all, used;
    OK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof all, &all, NULL));
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL));
    int result = 0;
    cl_mem out = make_buffer(0, sizeof result, NULL);
    set_buffer(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){(int)(all - used - 1)}));
    OK(clSetKernelArg(kernel, 2, all - used, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, XYZ(2, 1, 1), XYZ(2, 1, 1), NO_EVENTS));
    read_buffer(out, 0, sizeof result, &result);
    EXPECT_EQUAL(result, 321);
    OK(clSetKernelArg(kernel, 2, all - used + 1, NULL));
    EXPECT_EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, XYZ(2, 1, 1), XYZ(2, 1, 1), NO_EVENTS),
                 CL_OUT_OF_RESOURCES);
}
