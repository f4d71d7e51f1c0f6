; Runs jobs on the host program's OpenMP team, where that is in use. It follows thread-pool.ll, in one module.
;
; OpenMP's threads spin for milliseconds after each parallel region, and a second pool on the same CPUs would slow both
; down many times over. But libgomp hangs in a forked child, and exits if it cannot create a thread. So a calling thread
; is approved for OpenMP's team only once all of these have been seen:
;   - other threads of the process were busy between its calls;
;   - the process has not come from a fork;
;   - the program has parallel regions of its own;
;   - as many threads as the team has can be created, in case this thread's team is yet to be started.

; Its value for a thread is the process id and the size of team that were approved. -1 is no key.
@approval = internal global i32 -1
@approval_once = internal global i32 0

; After threads could not be created, no more are tried until this time.
@next_probe = internal global i64 0

; The loader's count of loaded objects when none of them had a parallel region.
@objects_searched = internal global i64 -1

@stat_path = private constant [16 x i8] c"/proc/self/stat\00"
@stat_format = private constant [29 x i8] c") %*c %*d %*d %*d %*d %*d %u\00"
@omp_stacksize = private constant [14 x i8] c"OMP_STACKSIZE\00"
@gomp_stacksize = private constant [15 x i8] c"GOMP_STACKSIZE\00"
@size_format = private constant [7 x i8] c"%lu %c\00"

; What GCC and Clang call for a parallel region, and a name that only a runtime itself still has.
@gcc_region = private constant [14 x i8] c"GOMP_parallel\00"
@clang_region = private constant [17 x i8] c"__kmpc_fork_call\00"
@runtime_only = private constant [33 x i8] c"GOMP_parallel_loop_runtime_start\00"

declare i32 @open(ptr, i32, ...)
declare i64 @read(i32, ptr, i64)
declare i32 @close(i32)
declare i32 @sscanf(ptr, ptr, ...)
declare ptr @strrchr(ptr, i32)
declare ptr @memmem(ptr, i64, ptr, i64)
declare i32 @usleep(i32)
declare i32 @dl_iterate_phdr(ptr, ptr)
declare i64 @pthread_self()
declare i32 @pthread_once(ptr, ptr)
declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_key_delete(i32)
declare i64 @pthread_getspecific(i32)
declare i32 @pthread_setspecific(i32, i64)
declare i32 @pthread_getcpuclockid(i64, ptr)
declare i32 @pthread_attr_init(ptr)
declare i32 @pthread_attr_setstacksize(ptr, i64)
declare i32 @pthread_attr_destroy(ptr)
declare i32 @omp_get_thread_num()
declare i32 @omp_get_num_threads()

; The older form of GOMP_parallel, so that this code is not itself taken for a parallel region of the program's.
declare void @GOMP_parallel_start(ptr, ptr, i32)
declare void @GOMP_parallel_end()

; The team has OpenMP's usual size whatever the job needs, since libgomp ends the threads that a smaller one leaves out.
define internal void @run_on_host_team(ptr %job) nounwind {
  %modes = getelementptr %job, ptr %job, i32 0, i32 4
  call void @get_float_modes(ptr %modes)
  call void @GOMP_parallel_start(ptr @run_as_member, ptr %job, i32 0)
  call void @run_as_member(ptr %job)
  call void @GOMP_parallel_end()
  ret void
}

define internal void @run_as_member(ptr %shared) nounwind {
entry:
  %job = alloca %job
  %own_modes = alloca i64
  %number = call i32 @omp_get_thread_num()
  %share = zext i32 %number to i64
  %copy = load %job, ptr %shared
  %parts = extractvalue %job %copy, 2
  %needed = icmp slt i64 %share, %parts
  br i1 %needed, label %run, label %done
run:
  %members = call i32 @omp_get_num_threads()
  %shares = zext i32 %members to i64
  %divided = insertvalue %job %copy, i64 %shares, 3
  store %job %divided, ptr %job
  %modes = getelementptr %job, ptr %job, i32 0, i32 4
  call void @get_float_modes(ptr %own_modes)
  call void @set_float_modes(ptr %modes)
  call void @run_share(ptr %job, i64 %share)
  call void @set_float_modes(ptr %own_modes)
  br label %done
done:
  ret void
}

; Whether the calling thread, which holds this team, should use OpenMP's team of some size in its place.
define internal i1 @prefers_host_team(ptr %team, i64 %size) nounwind {
entry:
  %cpus_field = getelementptr %team, ptr %team, i32 0, i32 4
  %cpus = load i64, ptr %cpus_field
  %fits = icmp sle i64 %size, %cpus
  br i1 %fits, label %find_key, label %no
find_key:
  call i32 @pthread_once(ptr @approval_once, ptr @create_key)
  %key = load i32, ptr @approval
  %has_key = icmp ne i32 %key, -1
  br i1 %has_key, label %recall, label %no
recall:
  %process_field = getelementptr %team, ptr %team, i32 0, i32 1
  %process = load i32, ptr %process_field
  %wide = zext i32 %process to i64
  %high = shl i64 %wide, 32
  %wanted = or i64 %high, %size
  %approved = call i64 @pthread_getspecific(i32 %key)
  %known = icmp eq i64 %approved, %wanted
  br i1 %known, label %yes, label %review
review:
  %busy = call i1 @others_were_busy(ptr %team)
  br i1 %busy, label %origin, label %no
origin:
  %fresh = call i1 @began_with_exec()
  br i1 %fresh, label %search, label %no
search:
  %regions = call i1 @has_parallel_regions()
  br i1 %regions, label %probe, label %no
probe:
  %room = call i1 @can_create(i64 %size)
  br i1 %room, label %approve, label %no
approve:
  call i32 @pthread_setspecific(i32 %key, i64 %wanted)
  br label %yes
yes:
  ret i1 true
no:
  ret i1 false
}

define internal void @create_key() nounwind {
  call i32 @pthread_key_create(ptr @approval, ptr null)
  ret void
}

define internal void @delete_key() nounwind {
  %key = atomicrmw xchg ptr @approval, i32 -1 monotonic
  call i32 @pthread_key_delete(i32 %key)
  ret void
}

; Reviews the team at most every 20 ms. True if other threads have used an eighth of a CPU since the last review.
define internal i1 @others_were_busy(ptr %team) nounwind {
entry:
  %address = getelementptr %team, ptr %team, i32 0, i32 9
  %last = load %review, ptr %address
  %then = extractvalue %review %last, 0
  %now = call i64 @now()
  %elapsed = sub i64 %now, %then
  %due = icmp sge i64 %elapsed, 20000000
  br i1 %due, label %measure, label %early
measure:
  %caller = call i64 @pthread_self()
  %others = call i64 @cpu_time_of_others(ptr %team)
  %timed = insertvalue %review %last, i64 %now, 0
  %signed = insertvalue %review %timed, i64 %caller, 1
  %review = insertvalue %review %signed, i64 %others, 2
  store %review %review, ptr %address
  %last_caller = extractvalue %review %last, 1
  %comparable = icmp eq i64 %caller, %last_caller
  %others_then = extractvalue %review %last, 2
  %used = sub i64 %others, %others_then
  %eighth = lshr i64 %elapsed, 3
  %much = icmp sge i64 %used, %eighth
  %busy = and i1 %comparable, %much
  ret i1 %busy
early:
  ret i1 false
}

; Reading a thread's clock brings the process's up to date with it, so that one is read last.
define internal i64 @cpu_time_of_others(ptr %team) nounwind {
entry:
  %clock = alloca i32
  %cpus_field = getelementptr %team, ptr %team, i32 0, i32 4
  %cpus = load i64, ptr %cpus_field
  %workers_field = getelementptr %team, ptr %team, i32 0, i32 7
  %workers = load ptr, ptr %workers_field
  %ended = load atomic i64, ptr @cpu_time_of_ended monotonic, align 8
  br label %look
look:
  %index = phi i64 [ 0, %entry ], [ %next, %add ]
  %sum = phi i64 [ %ended, %entry ], [ %total, %add ]
  %worker = getelementptr %worker, ptr %workers, i64 %index
  %state = load atomic i32, ptr %worker monotonic, align 4
  switch i32 %state, label %find [ i32 0, label %add  i32 6, label %add ]
find:
  %thread_field = getelementptr %worker, ptr %worker, i32 0, i32 4
  %thread = load i64, ptr %thread_field
  %error = call i32 @pthread_getcpuclockid(i64 %thread, ptr %clock)
  %found = icmp eq i32 %error, 0
  br i1 %found, label %read, label %add
read:
  %id = load i32, ptr %clock
  %time = call i64 @read_clock(i32 %id)
  br label %add
add:
  %spent = phi i64 [ 0, %look ], [ 0, %look ], [ 0, %find ], [ %time, %read ]
  %total = add i64 %sum, %spent
  %next = add i64 %index, 1
  %more = icmp slt i64 %next, %cpus
  br i1 %more, label %look, label %done
done:
  %caller = call i64 @read_clock(i32 3)  ; CLOCK_THREAD_CPUTIME_ID
  %process = call i64 @read_clock(i32 2)  ; CLOCK_PROCESS_CPUTIME_ID
  %ours = add i64 %total, %caller
  %others = sub i64 %process, %ours
  ret i64 %others
}

; Linux's flag PF_FORKNOEXEC also tells of a fork before this code was loaded. Sandboxes that keep no flags give 0.
define internal i1 @began_with_exec() nounwind {
entry:
  %text = alloca [256 x i8]
  %flags_address = alloca i32
  store i32 0, ptr %flags_address
  call void @llvm.memset.p0.i64(ptr %text, i8 0, i64 256, i1 false)
  %file = call i32 (ptr, i32, ...) @open(ptr @stat_path, i32 524288)  ; O_RDONLY | O_CLOEXEC
  %opened = icmp sge i32 %file, 0
  br i1 %opened, label %read, label %unknown
read:
  call i64 @read(i32 %file, ptr %text, i64 255)
  call i32 @close(i32 %file)
  %after_name = call ptr @strrchr(ptr %text, i32 41)  ; ')'
  %named = icmp ne ptr %after_name, null
  br i1 %named, label %parse, label %unknown
parse:
  call i32 (ptr, ptr, ...) @sscanf(ptr %after_name, ptr @stat_format, ptr %flags_address)
  %flags = load i32, ptr %flags_address
  %kept = icmp ne i32 %flags, 0
  %forked = and i32 %flags, 64
  %unforked = icmp eq i32 %forked, 0
  %fresh = and i1 %kept, %unforked
  ret i1 %fresh
unknown:
  ret i1 false
}

; Whether the program or one of its libraries imports OpenMP's entry for a parallel region.
define internal i1 @has_parallel_regions() nounwind {
entry:
  %objects = alloca i64
  %result = call i32 @dl_iterate_phdr(ptr @search_object, ptr %objects)
  %found = icmp sgt i32 %result, 0
  br i1 %found, label %done, label %remember
remember:
  %count = load i64, ptr %objects
  store atomic i64 %count, ptr @objects_searched monotonic, align 8
  br label %done
done:
  ret i1 %found
}

; Takes a dl_phdr_info. Returns 1 if the object has a region, 0 if not, and -1 if nothing is new since the last search.
define internal i32 @search_object(ptr %info, i64 %size, ptr %objects) nounwind {
entry:
  %object = load { ptr, ptr, ptr, i16, i64 }, ptr %info
  %base = extractvalue { ptr, ptr, ptr, i16, i64 } %object, 0
  %segments = extractvalue { ptr, ptr, ptr, i16, i64 } %object, 2
  %segment_count = extractvalue { ptr, ptr, ptr, i16, i64 } %object, 3
  %loaded = extractvalue { ptr, ptr, ptr, i16, i64 } %object, 4
  store i64 %loaded, ptr %objects
  %searched = load atomic i64, ptr @objects_searched monotonic, align 8
  %stale = icmp eq i64 %loaded, %searched
  br i1 %stale, label %stop, label %test
test:
  %index = phi i16 [ 0, %entry ], [ %next, %look ]
  %more = icmp ult i16 %index, %segment_count
  br i1 %more, label %look, label %none
look:
  %next = add i16 %index, 1
  %segment = getelementptr [7 x i64], ptr %segments, i16 %index  ; Elf64_Phdr
  %type = load i32, ptr %segment
  %is_dynamic = icmp eq i32 %type, 2  ; PT_DYNAMIC
  br i1 %is_dynamic, label %search, label %test
search:
  %offset_field = getelementptr i64, ptr %segment, i64 2
  %offset = load i64, ptr %offset_field
  %dynamic = getelementptr i8, ptr %base, i64 %offset
  %table = call i64 @dynamic_entry(ptr %dynamic, i64 5)  ; DT_STRTAB
  %bytes = call i64 @dynamic_entry(ptr %dynamic, i64 10)  ; DT_STRSZ
  ; The loader has added the base, except where the section is read-only.
  %as_is = inttoptr i64 %table to ptr
  %moved = getelementptr i8, ptr %base, i64 %table
  %relative = icmp ult ptr %as_is, %base
  %names = select i1 %relative, ptr %moved, ptr %as_is
  %gcc = call ptr @memmem(ptr %names, i64 %bytes, ptr @gcc_region, i64 14)
  %clang = call ptr @memmem(ptr %names, i64 %bytes, ptr @clang_region, i64 17)
  %runtime = call ptr @memmem(ptr %names, i64 %bytes, ptr @runtime_only, i64 33)
  %by_gcc = icmp ne ptr %gcc, null
  %by_clang = icmp ne ptr %clang, null
  %named = or i1 %by_gcc, %by_clang
  %is_user = icmp eq ptr %runtime, null
  %imports = and i1 %named, %is_user
  %result = zext i1 %imports to i32
  ret i32 %result
none:
  ret i32 0
stop:
  ret i32 -1
}

; The value of a tag in a dynamic section, or 0.
define internal i64 @dynamic_entry(ptr %dynamic, i64 %wanted) nounwind {
entry:
  br label %look
look:
  %address = phi ptr [ %dynamic, %entry ], [ %next, %other ]
  %pair = load { i64, i64 }, ptr %address
  %tag = extractvalue { i64, i64 } %pair, 0
  %match = icmp eq i64 %tag, %wanted
  br i1 %match, label %found, label %other
other:
  %next = getelementptr { i64, i64 }, ptr %address, i64 1
  %last = icmp eq i64 %tag, 0
  br i1 %last, label %none, label %look
found:
  %value = extractvalue { i64, i64 } %pair, 1
  ret i64 %value
none:
  ret i64 0
}

; Whether this many more threads, with OpenMP's stacks, can exist at once. A failure stands for 10 s.
define internal i1 @can_create(i64 %count) nounwind {
entry:
  %attributes = alloca [8 x i64]
  %gate = alloca i32
  %threads = alloca i64, i64 %count
  %now = call i64 @now()
  %allowed_from = load atomic i64, ptr @next_probe monotonic, align 8
  %due = icmp sge i64 %now, %allowed_from
  br i1 %due, label %prepare, label %no
prepare:
  store i32 0, ptr %gate
  call i32 @pthread_attr_init(ptr %attributes)
  %stack = call i64 @openmp_stack_bytes()
  call i32 @pthread_attr_setstacksize(ptr %attributes, i64 %stack)  ; It refuses 0, which leaves the default.
  br label %create
create:
  %index = phi i64 [ 0, %prepare ], [ %made, %create ]
  %slot = getelementptr i64, ptr %threads, i64 %index
  %created = call i1 @create_thread(ptr %slot, ptr %attributes, ptr @wait_at_gate, ptr %gate)
  %step = zext i1 %created to i64
  %made = add i64 %index, %step
  %short = icmp slt i64 %made, %count
  %more = and i1 %created, %short
  br i1 %more, label %create, label %release
release:
  call i32 @pthread_attr_destroy(ptr %attributes)
  store atomic i32 1, ptr %gate release, align 4
  call void @wake(ptr %gate)
  br label %test
test:
  %joined = phi i64 [ 0, %release ], [ %next, %join ]
  %left = icmp slt i64 %joined, %made
  br i1 %left, label %join, label %judge
join:
  %address = getelementptr i64, ptr %threads, i64 %joined
  %thread = load i64, ptr %address
  call i32 @pthread_join(i64 %thread, ptr null)
  %next = add i64 %joined, 1
  br label %test
judge:
  br i1 %short, label %failed, label %yes
yes:
  ; A thread counts against its limits until a moment after it has been joined.
  call i32 @usleep(i32 1000)
  ret i1 true
failed:
  %later = add i64 %now, 10000000000
  store atomic i64 %later, ptr @next_probe monotonic, align 8
  br label %no
no:
  ret i1 false
}

define internal ptr @wait_at_gate(ptr %gate) nounwind {
entry:
  br label %wait
wait:
  call i1 @sleep(ptr %gate, i32 0, ptr null)
  %state = load atomic i32, ptr %gate acquire, align 4
  %shut = icmp eq i32 %state, 0
  br i1 %shut, label %wait, label %done
done:
  ret ptr null
}

; OMP_STACKSIZE, which is a number of B, K, M or G, and of K by default. It is 0 if unset.
define internal i64 @openmp_stack_bytes() nounwind {
entry:
  %number_address = alloca i64
  %unit_address = alloca i8
  %standard = call ptr @getenv(ptr @omp_stacksize)
  %gnu = call ptr @getenv(ptr @gomp_stacksize)
  %is_standard = icmp ne ptr %standard, null
  %text = select i1 %is_standard, ptr %standard, ptr %gnu
  %set = icmp ne ptr %text, null
  br i1 %set, label %parse, label %unset
parse:
  store i64 0, ptr %number_address
  store i8 0, ptr %unit_address
  call i32 (ptr, ptr, ...) @sscanf(ptr %text, ptr @size_format, ptr %number_address, ptr %unit_address)
  %number = load i64, ptr %number_address
  %unit = load i8, ptr %unit_address
  %lower = or i8 %unit, 32
  %is_b = icmp eq i8 %lower, 98
  %is_m = icmp eq i8 %lower, 109
  %is_g = icmp eq i8 %lower, 103
  %b_or_k = select i1 %is_b, i64 0, i64 10
  %up_to_m = select i1 %is_m, i64 20, i64 %b_or_k
  %shift = select i1 %is_g, i64 30, i64 %up_to_m
  %bytes = shl i64 %number, %shift
  ret i64 %bytes
unset:
  ret i64 0
}
