; The threads of CPU kernels. They are in each exported library, and in the runner's support library. A change here
; changes timings, so raise Problem.CHECKER_VERSION with it.
;
; A caller locks a team, offers each worker a share of the parts, and runs the first share itself. It then takes back
; every offer that has not been accepted. So it waits only for workers that are running, and a thread that is late,
; could not be created or was left behind by a fork costs speed and nothing else.
;
; OpenMP is only asked about its settings here; host-team.ll says when its threads are used instead. The futex call's
; number and the spin's instruction depend on the architecture, and are filled in.

; A set of CPUs, as large as Linux's can be.
%mask = type [128 x i64]

%job = type {
  ptr,  ; 0: void function(void *data, i64 part)
  ptr,  ; 1: its data
  i64,  ; 2: the number of parts
  i64,  ; 3: the number of shares. Share s is the parts s, s + shares, and so on
  i64   ; 4: the caller's floating-point modes, from get_float_modes
}

; A worker's states, and who sets them:
;   0 none      there is no thread
;   1 idle      it spins, or is about to
;   2 offered   by the caller, which may set it back to idle
;   3 working   by the worker, which sets it to idle when its share is done
;   4 awaited   it is working, and the caller sleeps
;   5 asleep    by the worker
;   6 retired   by the worker, after a long sleep. Its thread has yet to be joined
;   7 stopped   by the holder of the team
%worker = type {
  i32,        ; 0: its state
  %job,       ; 1
  i64,        ; 2: its share
  ptr,        ; 3: its team
  i64,        ; 4: its pthread_t
  [56 x i8]   ; So that no two share a pair of cache lines.
}

; What a team saw at its last review of whether OpenMP's threads would serve better.
%review = type {
  i64,  ; 0: the time
  i64,  ; 1: the calling thread
  i64   ; 2: the CPU time of the threads that were neither it nor the team's
}

; A lock holds its holder's process id, so one that a fork has copied counts as free.
%team = type {
  i32,    ; 0: the lock
  i32,    ; 1: the process in which it was formed
  i32,    ; 2: how many workers have a live thread
  i32,    ; 3: OpenMP's omp_proc_bind_t if the workers are bound to its places, and otherwise 0
  i64,    ; 4: the CPUs that it may use
  i64,    ; 5: the most shares, which is fewer than the CPUs after a thread could not be created
  i64,    ; 6: the time at which that is tried again
  ptr,    ; 7: a worker for each CPU, by share. The first is unused
  %mask,  ; 8: the affinity of its callers
  %review,  ; 9
  [56 x i8]
}

; Callers that run at the same time have a team each. Any beyond these run alone.
@teams = internal global [64 x %team] zeroinitializer, align 128

; For how many nanoseconds a waiting thread spins before it sleeps, and before it first lets other threads have its CPU.
@spin_time = internal global i64 0
@hold_time = internal global i64 0

@cpu_time_of_ended = internal global i64 0

; A worker retires after sleeping for this long, so that it cannot keep alive a process whose own threads have ended.
@retirement = private constant { i64, i64 } { i64 2, i64 0 }

; Workers take none of the host's signals: all are blocked but ILL, TRAP, BUS, FPE, SEGV, PROF and SYS.
@blocked = private constant { i64, [15 x i64] } { i64 -1140851929, [15 x i64] zeroinitializer }

@wait_policy = private constant [16 x i8] c"OMP_WAIT_POLICY\00"
@active = private constant [7 x i8] c"active\00"
@passive = private constant [8 x i8] c"passive\00"

@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @unload, ptr null }]

declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @clock_gettime(i32, ptr)
declare ptr @getenv(ptr)
declare i32 @getpid()
declare i32 @strcasecmp(ptr, ptr)
declare i64 @syscall(i64, ...)
declare i32 @sched_getaffinity(i32, i64, ptr)
declare i32 @sched_yield()
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare i32 @pthread_setaffinity_np(i64, i64, ptr)
declare i32 @pthread_sigmask(i32, ptr, ptr)
declare i32 @omp_get_max_threads()
declare i32 @omp_get_thread_limit()
declare i32 @omp_in_parallel()
declare i32 @omp_get_proc_bind()
declare i32 @omp_get_num_places()
declare i32 @omp_get_place_num_procs(i32)
declare void @omp_get_place_proc_ids(i32, ptr)

; Calls function(data, part) once for each part, and returns when all have returned.
define void @_hone_parallel_for(ptr %function, ptr %data, i64 %parts) nounwind {
entry:
  %job = alloca %job
  %mask = alloca %mask
  %with_function = insertvalue %job { ptr null, ptr null, i64 0, i64 1, i64 0 }, ptr %function, 0
  %with_data = insertvalue %job %with_function, ptr %data, 1
  %with_parts = insertvalue %job %with_data, i64 %parts, 2
  store %job %with_parts, ptr %job
  %allowed = call i64 @allowed_threads()
  %wanted = call i64 @llvm.smin.i64(i64 %allowed, i64 %parts)
  %several = icmp sgt i64 %wanted, 1
  br i1 %several, label %affinity, label %alone
affinity:
  %error = call i32 @sched_getaffinity(i32 0, i64 1024, ptr %mask)
  %known = icmp eq i32 %error, 0
  br i1 %known, label %find, label %alone
find:
  %team = call ptr @lock_team(ptr %mask)
  %found = icmp ne ptr %team, null
  br i1 %found, label %choose, label %alone
choose:
  %hosted = call i1 @prefers_host_team(ptr %team, i64 %allowed)
  br i1 %hosted, label %host, label %size
host:
  call void @unlock(ptr %team)
  call void @run_on_host_team(ptr %job)
  ret void
size:
  %capacity = call i64 @capacity(ptr %team)
  %shares = call i64 @llvm.smin.i64(i64 %wanted, i64 %capacity)
  %shared = icmp sgt i64 %shares, 1
  br i1 %shared, label %together, label %release
together:
  call void @run_together(ptr %team, ptr %job, i64 %shares)
  call void @unlock(ptr %team)
  ret void
release:
  call void @unlock(ptr %team)
  br label %alone
alone:
  call void @run_share(ptr %job, i64 0)
  ret void
}

; What OpenMP's settings allow the calling thread.
define internal i64 @allowed_threads() nounwind {
  %most = call i32 @omp_get_max_threads()
  %limit = call i32 @omp_get_thread_limit()
  %inside = call i32 @omp_in_parallel()
  %nested = icmp ne i32 %inside, 0
  %least = call i32 @llvm.smin.i32(i32 %most, i32 %limit)
  %allowed = select i1 %nested, i32 1, i32 %least
  %wide = sext i32 %allowed to i64
  ret i64 %wide
}

define internal void @run_share(ptr %address, i64 %share) nounwind {
entry:
  %job = load %job, ptr %address
  %function = extractvalue %job %job, 0
  %data = extractvalue %job %job, 1
  %parts = extractvalue %job %job, 2
  %shares = extractvalue %job %job, 3
  br label %loop
loop:
  %part = phi i64 [ %share, %entry ], [ %next, %loop ]
  call void %function(ptr %data, i64 %part)
  %next = add i64 %part, %shares
  %more = icmp slt i64 %next, %parts
  br i1 %more, label %loop, label %done
done:
  ret void
}

;
; The caller's side
;

; There are at least two shares.
define internal void @run_together(ptr %team, ptr %job, i64 %shares) nounwind {
entry:
  %shares_field = getelementptr %job, ptr %job, i32 0, i32 3
  store i64 %shares, ptr %shares_field
  %modes = getelementptr %job, ptr %job, i32 0, i32 4
  call void @get_float_modes(ptr %modes)
  %workers_field = getelementptr %team, ptr %team, i32 0, i32 7
  %workers = load ptr, ptr %workers_field
  br label %offer
offer:
  %offered = phi i64 [ 1, %entry ], [ %next_offered, %offer ]
  %candidate = getelementptr %worker, ptr %workers, i64 %offered
  call void @offer(ptr %team, ptr %candidate, ptr %job, i64 %offered, i64 %shares)
  %next_offered = add i64 %offered, 1
  %more_offers = icmp slt i64 %next_offered, %shares
  br i1 %more_offers, label %offer, label %own
own:
  call void @run_share(ptr %job, i64 0)
  br label %review
review:
  %share = phi i64 [ 1, %own ], [ %next_share, %reviewed ]
  %worker = getelementptr %worker, ptr %workers, i64 %share
  %state = load atomic i32, ptr %worker monotonic, align 4
  switch i32 %state, label %reviewed [ i32 0, label %take_over  i32 2, label %withdraw ]
withdraw:
  %withdrawn = call i1 @change(ptr %worker, i32 2, i32 1)
  br i1 %withdrawn, label %take_over, label %reviewed
take_over:
  call void @run_share(ptr %job, i64 %share)
  br label %reviewed
reviewed:
  %next_share = add i64 %share, 1
  %more_shares = icmp slt i64 %next_share, %shares
  br i1 %more_shares, label %review, label %await
await:
  %awaited = phi i64 [ 1, %reviewed ], [ %next_awaited, %await ]
  %running = getelementptr %worker, ptr %workers, i64 %awaited
  call void @await(ptr %running)
  %next_awaited = add i64 %awaited, 1
  %more_running = icmp slt i64 %next_awaited, %shares
  br i1 %more_running, label %await, label %done
done:
  ret void
}

; Leaves the worker with no thread if one cannot be created.
define internal void @offer(ptr %team, ptr %worker, ptr %job, i64 %share, i64 %shares) nounwind {
entry:
  %job_field = getelementptr %worker, ptr %worker, i32 0, i32 1
  %copy = load %job, ptr %job
  store %job %copy, ptr %job_field
  %share_field = getelementptr %worker, ptr %worker, i32 0, i32 2
  store i64 %share, ptr %share_field
  %before = atomicrmw xchg ptr %worker, i32 2 acq_rel
  switch i32 %before, label %done [ i32 0, label %start  i32 5, label %wake  i32 6, label %join ]
wake:
  call void @wake(ptr %worker)
  ret void
join:
  call void @join(ptr %worker)
  br label %start
start:
  %started = call i1 @start(ptr %team, ptr %worker)
  br i1 %started, label %bind, label %failed
bind:
  call void @bind(ptr %team, ptr %worker, i64 %share, i64 %shares)
  ret void
failed:
  store atomic i32 0, ptr %worker monotonic, align 4
  %most_field = getelementptr %team, ptr %team, i32 0, i32 5
  %most = load i64, ptr %most_field
  %fewer = call i64 @llvm.smin.i64(i64 %most, i64 %share)
  store i64 %fewer, ptr %most_field
  %now = call i64 @now()
  %in_a_second = add i64 %now, 1000000000
  %retry_field = getelementptr %team, ptr %team, i32 0, i32 6
  store i64 %in_a_second, ptr %retry_field
  br label %done
done:
  ret void
}

; Returns once the worker is not working. A yield could cost the caller a whole time slice, so it makes none.
define internal void @await(ptr %worker) nounwind {
entry:
  %time = load atomic i64, ptr @spin_time monotonic, align 8
  call i1 @spin(ptr %worker, i32 3, i64 %time, i64 %time)
  br label %look
look:
  %state = load atomic i32, ptr %worker acquire, align 4
  switch i32 %state, label %done [ i32 3, label %announce  i32 4, label %sleep ]
announce:
  call i1 @change(ptr %worker, i32 3, i32 4)
  br label %look
sleep:
  call i1 @sleep(ptr %worker, i32 4, ptr null)
  br label %look
done:
  ret void
}

define internal i1 @start(ptr %team, ptr %worker) nounwind {
  %team_field = getelementptr %worker, ptr %worker, i32 0, i32 3
  store ptr %team, ptr %team_field
  %thread = getelementptr %worker, ptr %worker, i32 0, i32 4
  %started = call i1 @create_thread(ptr %thread, ptr null, ptr @work, ptr %worker)
  %count = zext i1 %started to i32
  %live = getelementptr %team, ptr %team, i32 0, i32 2
  atomicrmw add ptr %live, i32 %count monotonic
  ret i1 %started
}

; It inherits the caller's affinity.
define internal i1 @create_thread(ptr %thread, ptr %attributes, ptr %function, ptr %argument) nounwind {
  %signals = alloca [16 x i64]
  call i32 @pthread_sigmask(i32 0, ptr @blocked, ptr %signals)  ; SIG_BLOCK
  %error = call i32 @pthread_create(ptr %thread, ptr %attributes, ptr %function, ptr %argument)
  call i32 @pthread_sigmask(i32 2, ptr %signals, ptr null)  ; SIG_SETMASK
  %created = icmp eq i32 %error, 0
  ret i1 %created
}

define internal void @join(ptr %worker) nounwind {
  %thread_field = getelementptr %worker, ptr %worker, i32 0, i32 4
  %thread = load i64, ptr %thread_field
  call i32 @pthread_join(i64 %thread, ptr null)
  ret void
}

;
; The worker's side
;

define internal ptr @work(ptr %worker) nounwind {
entry:
  %job = getelementptr %worker, ptr %worker, i32 0, i32 1
  %modes = getelementptr %job, ptr %job, i32 0, i32 4
  %share_field = getelementptr %worker, ptr %worker, i32 0, i32 2
  %team_field = getelementptr %worker, ptr %worker, i32 0, i32 3
  %team = load ptr, ptr %team_field
  br label %look
look:
  %state = load atomic i32, ptr %worker acquire, align 4
  switch i32 %state, label %end [ i32 1, label %idle  i32 2, label %accept  i32 5, label %sleep ]
accept:
  %accepted = call i1 @change(ptr %worker, i32 2, i32 3)
  br i1 %accepted, label %run, label %look
run:
  call void @set_float_modes(ptr %modes)
  %share = load i64, ptr %share_field
  call void @run_share(ptr %job, i64 %share)
  %before = atomicrmw xchg ptr %worker, i32 1 acq_rel
  %awaited = icmp eq i32 %before, 4
  br i1 %awaited, label %report, label %look
report:
  call void @wake(ptr %worker)
  br label %look
idle:
  %spin_time = load atomic i64, ptr @spin_time monotonic, align 8
  %hold_time = load atomic i64, ptr @hold_time monotonic, align 8
  %changed = call i1 @spin(ptr %worker, i32 1, i64 %spin_time, i64 %hold_time)
  br i1 %changed, label %look, label %lie_down
lie_down:
  call i1 @change(ptr %worker, i32 1, i32 5)
  br label %look
sleep:
  %woken = call i1 @sleep(ptr %worker, i32 5, ptr @retirement)
  br i1 %woken, label %look, label %retire
retire:
  %retired = call i1 @change(ptr %worker, i32 5, i32 6)
  br i1 %retired, label %end, label %look
end:
  %cpu_time = call i64 @read_clock(i32 3)  ; CLOCK_THREAD_CPUTIME_ID
  atomicrmw add ptr @cpu_time_of_ended, i64 %cpu_time monotonic
  %live = getelementptr %team, ptr %team, i32 0, i32 2
  atomicrmw sub ptr %live, i32 1 monotonic
  ret ptr null
}

;
; Teams
;

; A team for callers of this affinity, or null if all are in use or there is no memory.
define internal ptr @lock_team(ptr %mask) nounwind {
entry:
  %process = call i32 @getpid()
  br label %try
try:
  %index = phi i64 [ 0, %entry ], [ %next, %skip ]
  %team = getelementptr %team, ptr @teams, i64 %index
  ; Only a hint, since there is no lock yet. It keeps a caller from locking others out of their teams as it passes.
  %promising = call i1 @is_available(ptr %team, ptr %mask, i32 %process)
  br i1 %promising, label %lock, label %skip
lock:
  %locked = call i1 @lock(ptr %team, i32 %process)
  br i1 %locked, label %check, label %skip
check:
  %ready = call i1 @serves(ptr %team, ptr %mask, i32 %process)
  br i1 %ready, label %found, label %form
form:
  call void @disband(ptr %team, i32 %process)
  %formed = call i1 @form(ptr %team, ptr %mask, i32 %process)
  br i1 %formed, label %found, label %give_up
found:
  ret ptr %team
give_up:
  call void @unlock(ptr %team)
  ret ptr null
skip:
  %next = add i64 %index, 1
  %more = icmp slt i64 %next, 64
  br i1 %more, label %try, label %none
none:
  ret ptr null
}

; Whether the team serves this affinity, or has no threads in this process.
define internal i1 @is_available(ptr %team, ptr %mask, i32 %process) nounwind {
  %process_field = getelementptr %team, ptr %team, i32 0, i32 1
  %formed_in = load atomic i32, ptr %process_field monotonic, align 4
  %foreign = icmp ne i32 %formed_in, %process
  %live_field = getelementptr %team, ptr %team, i32 0, i32 2
  %live = load atomic i32, ptr %live_field monotonic, align 4
  %empty = icmp eq i32 %live, 0
  %unused = or i1 %foreign, %empty
  %serves = call i1 @serves(ptr %team, ptr %mask, i32 %process)
  %available = or i1 %unused, %serves
  ret i1 %available
}

define internal i1 @serves(ptr %team, ptr %mask, i32 %process) nounwind {
  %process_field = getelementptr %team, ptr %team, i32 0, i32 1
  %formed_in = load atomic i32, ptr %process_field monotonic, align 4
  %own = icmp eq i32 %formed_in, %process
  %mask_field = getelementptr %team, ptr %team, i32 0, i32 8
  %order = call i32 @memcmp(ptr %mask_field, ptr %mask, i64 1024)
  %same = icmp eq i32 %order, 0
  %serves = and i1 %own, %same
  ret i1 %serves
}

define internal i1 @lock(ptr %team, i32 %process) nounwind {
entry:
  %holder = load atomic i32, ptr %team monotonic, align 4
  %held = icmp eq i32 %holder, %process
  br i1 %held, label %busy, label %take
take:
  %taken = call i1 @change(ptr %team, i32 %holder, i32 %process)
  ret i1 %taken
busy:
  ret i1 false
}

define internal void @unlock(ptr %team) nounwind {
  store atomic i32 0, ptr %team release, align 4
  ret void
}

; Starts no thread. False if there is no memory.
define internal i1 @form(ptr %team, ptr %mask, i32 %process) nounwind {
entry:
  call void @read_wait_policy()
  %binding = call i32 @binding(ptr %mask)
  %bound = icmp ne i32 %binding, 0
  br i1 %bound, label %places, label %affinity
places:
  %in_places = call i64 @cpus_in_places()
  br label %allocate
affinity:
  %in_mask = call i64 @cpus_in_mask(ptr %mask)
  br label %allocate
allocate:
  %cpus = phi i64 [ %in_places, %places ], [ %in_mask, %affinity ]
  %bytes = mul i64 %cpus, 128
  %workers = call ptr @aligned_alloc(i64 128, i64 %bytes)
  %allocated = icmp ne ptr %workers, null
  br i1 %allocated, label %fill, label %done
fill:
  call void @llvm.memset.p0.i64(ptr %workers, i8 0, i64 %bytes, i1 false)
  %process_field = getelementptr %team, ptr %team, i32 0, i32 1
  store atomic i32 %process, ptr %process_field monotonic, align 4
  %live_field = getelementptr %team, ptr %team, i32 0, i32 2
  store atomic i32 0, ptr %live_field monotonic, align 4
  %binding_field = getelementptr %team, ptr %team, i32 0, i32 3
  store i32 %binding, ptr %binding_field
  %cpus_field = getelementptr %team, ptr %team, i32 0, i32 4
  store i64 %cpus, ptr %cpus_field
  %most_field = getelementptr %team, ptr %team, i32 0, i32 5
  store i64 %cpus, ptr %most_field
  %workers_field = getelementptr %team, ptr %team, i32 0, i32 7
  store ptr %workers, ptr %workers_field
  %mask_field = getelementptr %team, ptr %team, i32 0, i32 8
  call void @llvm.memcpy.p0.p0.i64(ptr %mask_field, ptr %mask, i64 1024, i1 false)
  %review_field = getelementptr %team, ptr %team, i32 0, i32 9
  store %review zeroinitializer, ptr %review_field
  br label %done
done:
  ret i1 %allocated
}

; Ends the team's threads. A team that a fork has copied has none, and may have been half changed, so it is only forgotten.
define internal void @disband(ptr %team, i32 %process) nounwind {
entry:
  %process_field = getelementptr %team, ptr %team, i32 0, i32 1
  %formed_in = atomicrmw xchg ptr %process_field, i32 0 monotonic
  %own = icmp eq i32 %formed_in, %process
  br i1 %own, label %members, label %done
members:
  %cpus_field = getelementptr %team, ptr %team, i32 0, i32 4
  %cpus = load i64, ptr %cpus_field
  %workers_field = getelementptr %team, ptr %team, i32 0, i32 7
  %workers = load ptr, ptr %workers_field
  br label %stop
stop:
  %index = phi i64 [ 0, %members ], [ %next, %stopped ]
  %worker = getelementptr %worker, ptr %workers, i64 %index
  %before = atomicrmw xchg ptr %worker, i32 7 acq_rel
  %none = icmp eq i32 %before, 0
  br i1 %none, label %stopped, label %join
join:
  call void @wake(ptr %worker)
  call void @join(ptr %worker)
  br label %stopped
stopped:
  %next = add i64 %index, 1
  %more = icmp slt i64 %next, %cpus
  br i1 %more, label %stop, label %release
release:
  call void @free(ptr %workers)
  br label %done
done:
  ret void
}

; No thread may outlive this code, as it would when a plugin that holds the static library is closed. A team can be in
; use only if the whole process is exiting.
define internal void @unload() nounwind {
entry:
  call void @delete_key()
  %process = call i32 @getpid()
  br label %try
try:
  %index = phi i64 [ 0, %entry ], [ %next, %skip ]
  %team = getelementptr %team, ptr @teams, i64 %index
  %locked = call i1 @lock(ptr %team, i32 %process)
  br i1 %locked, label %disband, label %skip
disband:
  call void @disband(ptr %team, i32 %process)
  call void @unlock(ptr %team)
  br label %skip
skip:
  %next = add i64 %index, 1
  %more = icmp slt i64 %next, 64
  br i1 %more, label %try, label %done
done:
  ret void
}

; The most shares that the team can run now.
define internal i64 @capacity(ptr %team) nounwind {
entry:
  %cpus_field = getelementptr %team, ptr %team, i32 0, i32 4
  %cpus = load i64, ptr %cpus_field
  %most_field = getelementptr %team, ptr %team, i32 0, i32 5
  %most = load i64, ptr %most_field
  %whole = icmp eq i64 %most, %cpus
  br i1 %whole, label %unchanged, label %short
short:
  %retry_field = getelementptr %team, ptr %team, i32 0, i32 6
  %retry = load i64, ptr %retry_field
  %now = call i64 @now()
  %due = icmp sge i64 %now, %retry
  br i1 %due, label %restore, label %unchanged
restore:
  store i64 %cpus, ptr %most_field
  ret i64 %cpus
unchanged:
  ret i64 %most
}

;
; CPUs and OpenMP's places
;

define internal i64 @cpus_in_mask(ptr %mask) nounwind {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %address = getelementptr i64, ptr %mask, i64 %index
  %word = load i64, ptr %address
  %count = call i64 @llvm.ctpop.i64(i64 %word)
  %total = add i64 %sum, %count
  %next = add i64 %index, 1
  %more = icmp slt i64 %next, 128
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}

; Under OMP_PROC_BIND, OpenMP binds the program's first thread to the first place, and other threads inherit that. Such
; an affinity is no limit on the team, and this returns the policy. For any other, and for the policy `primary`, it is 0.
define internal i32 @binding(ptr %mask) nounwind {
entry:
  %first = alloca %mask
  %policy = call i32 @omp_get_proc_bind()
  switch i32 %policy, label %count [ i32 0, label %free  i32 2, label %free ]
count:
  %places = call i32 @omp_get_num_places()
  %any = icmp sgt i32 %places, 0
  br i1 %any, label %compare, label %free
compare:
  call void @place_mask(i32 0, ptr %first)
  %order = call i32 @memcmp(ptr %first, ptr %mask, i64 1024)
  %same = icmp eq i32 %order, 0
  br i1 %same, label %bound, label %free
bound:
  ret i32 %policy
free:
  ret i32 0
}

define internal i64 @cpus_in_places() nounwind {
entry:
  %places = call i32 @omp_get_num_places()
  br label %loop
loop:
  %place = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %count = call i32 @omp_get_place_num_procs(i32 %place)
  %total = add i32 %sum, %count
  %next = add i32 %place, 1
  %more = icmp slt i32 %next, %places
  br i1 %more, label %loop, label %done
done:
  %wide = zext i32 %total to i64
  ret i64 %wide
}

define internal void @place_mask(i32 %place, ptr %mask) nounwind {
entry:
  call void @llvm.memset.p0.i64(ptr %mask, i8 0, i64 1024, i1 false)
  %count = call i32 @omp_get_place_num_procs(i32 %place)
  %ids = alloca i32, i32 %count
  call void @omp_get_place_proc_ids(i32 %place, ptr %ids)
  br label %test
test:
  %index = phi i32 [ 0, %entry ], [ %next, %set ]
  %more = icmp slt i32 %index, %count
  br i1 %more, label %set, label %done
set:
  %id_address = getelementptr i32, ptr %ids, i32 %index
  %id = load i32, ptr %id_address
  %byte_index = lshr i32 %id, 3
  %byte_address = getelementptr i8, ptr %mask, i32 %byte_index
  %low = trunc i32 %id to i8
  %bit_index = and i8 %low, 7
  %bit = shl i8 1, %bit_index
  %byte = load i8, ptr %byte_address
  %with_bit = or i8 %byte, %bit
  store i8 %with_bit, ptr %byte_address
  %next = add i32 %index, 1
  br label %test
done:
  ret void
}

; Moves a bound team's new thread to its place: the next one, or under the policy `spread` one further on.
define internal void @bind(ptr %team, ptr %worker, i64 %share, i64 %shares) nounwind {
entry:
  %mask = alloca %mask
  %binding_field = getelementptr %team, ptr %team, i32 0, i32 3
  %binding = load i32, ptr %binding_field
  %bound = icmp ne i32 %binding, 0
  br i1 %bound, label %move, label %done
move:
  %narrow_places = call i32 @omp_get_num_places()
  %places = zext i32 %narrow_places to i64
  %spread = icmp eq i32 %binding, 4
  %each = udiv i64 %places, %shares
  %gap = call i64 @llvm.umax.i64(i64 %each, i64 1)
  %step = select i1 %spread, i64 %gap, i64 1
  %distance = mul i64 %share, %step
  %place = urem i64 %distance, %places
  %narrow_place = trunc i64 %place to i32
  call void @place_mask(i32 %narrow_place, ptr %mask)
  %thread_field = getelementptr %worker, ptr %worker, i32 0, i32 4
  %thread = load i64, ptr %thread_field
  call i32 @pthread_setaffinity_np(i64 %thread, i64 1024, ptr %mask)
  br label %done
done:
  ret void
}

;
; Waiting
;

; By default a thread spins for 1 ms. Under `active` it keeps its CPU for 10 ms, and under `passive` it sleeps at once.
define internal void @read_wait_policy() nounwind {
entry:
  %policy = call ptr @getenv(ptr @wait_policy)
  %unset = icmp eq ptr %policy, null
  br i1 %unset, label %set, label %compare
compare:
  %to_active = call i32 @strcasecmp(ptr %policy, ptr @active)
  %active = icmp eq i32 %to_active, 0
  br i1 %active, label %set, label %not_active
not_active:
  %to_passive = call i32 @strcasecmp(ptr %policy, ptr @passive)
  %passive = icmp eq i32 %to_passive, 0
  %time = select i1 %passive, i64 0, i64 1000000
  br label %set
set:
  %spin = phi i64 [ 1000000, %entry ], [ 10000000, %compare ], [ %time, %not_active ]
  %hold = phi i64 [ 0, %entry ], [ 10000000, %compare ], [ 0, %not_active ]
  store atomic i64 %spin, ptr @spin_time monotonic, align 8
  store atomic i64 %hold, ptr @hold_time monotonic, align 8
  ret void
}

; Whether the word leaves a value within some nanoseconds. After the first `hold` of them, other threads may have the CPU.
define internal i1 @spin(ptr %word, i32 %value, i64 %time, i64 %hold) nounwind {
entry:
  br label %look
look:
  %looks = phi i64 [ 1, %entry ], [ %next, %pause ], [ %next, %early ], [ %next, %yield ]
  %began = phi i64 [ 0, %entry ], [ %began, %pause ], [ %start, %early ], [ %start, %yield ]
  %seen = load atomic i32, ptr %word monotonic, align 4
  %same = icmp eq i32 %seen, %value
  br i1 %same, label %pause, label %changed
pause:
  call void asm sideeffect "PAUSE", ""()
  %next = add i64 %looks, 1
  %phase = and i64 %looks, 255
  %due = icmp eq i64 %phase, 0
  br i1 %due, label %clock, label %look
clock:
  %now = call i64 @now()
  %first = icmp eq i64 %began, 0
  %start = select i1 %first, i64 %now, i64 %began
  %spent = sub i64 %now, %start
  %in_time = icmp slt i64 %spent, %time
  br i1 %in_time, label %early, label %late
early:
  %holding = icmp slt i64 %spent, %hold
  br i1 %holding, label %look, label %yield
yield:
  call i32 @sched_yield()
  br label %look
changed:
  ret i1 true
late:
  ret i1 false
}

; Sleeps while the word has a value. False if something other than @wake ended that, such as the timeout.
define internal i1 @sleep(ptr %word, i32 %value, ptr %timeout) nounwind {
  %wide = zext i32 %value to i64
  %result = call i64 (i64, ...) @syscall(i64 FUTEX_NUMBER, ptr %word, i64 128, i64 %wide, ptr %timeout)  ; FUTEX_WAIT_PRIVATE
  %woken = icmp eq i64 %result, 0
  ret i1 %woken
}

; Wakes every thread that sleeps on the word.
define internal void @wake(ptr %word) nounwind {
  call i64 (i64, ...) @syscall(i64 FUTEX_NUMBER, ptr %word, i64 129, i64 2147483647)  ; FUTEX_WAKE_PRIVATE
  ret void
}

define internal i1 @change(ptr %word, i32 %from, i32 %to) nounwind {
  %result = cmpxchg ptr %word, i32 %from, i32 %to acq_rel acquire
  %changed = extractvalue { i32, i1 } %result, 1
  ret i1 %changed
}

define internal i64 @now() nounwind {
  %now = call i64 @read_clock(i32 1)  ; CLOCK_MONOTONIC
  ret i64 %now
}

; In nanoseconds, or 0 for the clock of a thread that has ended.
define internal i64 @read_clock(i32 %clock) nounwind {
  %time = alloca { i64, i64 }
  store { i64, i64 } zeroinitializer, ptr %time
  call i32 @clock_gettime(i32 %clock, ptr %time)
  %both = load { i64, i64 }, ptr %time
  %seconds = extractvalue { i64, i64 } %both, 0
  %rest = extractvalue { i64, i64 } %both, 1
  %whole = mul i64 %seconds, 1000000000
  %total = add i64 %whole, %rest
  ret i64 %total
}
