/* The log-mel in one pass: window, FFT, magnitude, mel bins and logarithm.
 *
 * Every value is a vector of eight frames, so the plain scalar algorithm fills the processor's
 * vector units, and all its work stays in the cache. `log_mel.py` has the plain version, which the
 * tests hold this to. The vectors need GCC or Clang.
 */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define FFT_SIZE 2048
#define POINTS (FFT_SIZE / 2) /* A real FFT is a complex one of half the size. A power of 4. */
#define LANES 8
#define SILENCE 1e-5f
#define INLINE static inline __attribute__((always_inline))

typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t IntLanes __attribute__((vector_size(4 * LANES)));
typedef struct { Lanes re, im; } Complex;
typedef struct { float re, im; } Twiddle;

typedef struct {
    const float *samples;
    Py_ssize_t num_samples;
    Py_ssize_t hop;
    const float *window;  /* [FFT_SIZE] */
    const int32_t *spans; /* [num_bins, 2]: the FFT bins that each mel bin draws on */
    const float *weights; /* The weights of those, end to end */
    Py_ssize_t num_bins;
    float *out;           /* [num_frames, num_bins] */
    Py_ssize_t num_frames;
} Job;

static Twiddle twiddles[FFT_SIZE]; /* exp(-2 pi i k / FFT_SIZE) */
static int place_of_bin[POINTS];   /* The FFT leaves its bins in base-4 digit-reversed order. */

static void fill_tables(void) {
    for (int k = 0; k < FFT_SIZE; k++) {
        double angle = -2 * M_PI * k / FFT_SIZE;
        twiddles[k] = (Twiddle){cos(angle), sin(angle)};
    }
    for (int bin = 0; bin < POINTS; bin++) {
        int place = 0;
        for (int digit = 1; digit < POINTS; digit *= 4) place = place * 4 + bin / digit % 4;
        place_of_bin[bin] = place;
    }
}

INLINE void rotate(Complex *value, Twiddle by) {
    *value = (Complex){value->re * by.re - value->im * by.im,
                       value->re * by.im + value->im * by.re};
}

/* A 4-point DFT. Its outputs 1 to 3 are rotated by that many times the angle `turn`. */
INLINE void butterfly(const Complex *in, int in_step, Complex *out, int out_step, int turn) {
    Complex a = in[0], b = in[in_step], c = in[2 * in_step], d = in[3 * in_step];
    Complex even_sum = {a.re + c.re, a.im + c.im};
    Complex even_difference = {a.re - c.re, a.im - c.im};
    Complex odd_sum = {b.re + d.re, b.im + d.im};
    Complex odd_difference = {b.re - d.re, b.im - d.im};
    a = (Complex){even_sum.re + odd_sum.re, even_sum.im + odd_sum.im};
    b = (Complex){even_difference.re + odd_difference.im, even_difference.im - odd_difference.re};
    c = (Complex){even_sum.re - odd_sum.re, even_sum.im - odd_sum.im};
    d = (Complex){even_difference.re - odd_difference.im, even_difference.im + odd_difference.re};
    if (turn) {
        rotate(&b, twiddles[turn]);
        rotate(&c, twiddles[2 * turn]);
        rotate(&d, twiddles[3 * turn]);
    }
    out[0] = a;
    out[out_step] = b;
    out[2 * out_step] = c;
    out[3 * out_step] = d;
}

/* One stage of decimation in frequency, on `count` points that form DFTs of `size` each. */
INLINE void stage(Complex *points, int count, int size) {
    int step = size / 4;
    for (Complex *dft = points; dft < points + count; dft += size)
        for (int k = 0; k < step; k++)
            butterfly(dft + k, step, dft + k, step, k * (FFT_SIZE / size));
}

/* Transforms windowed samples. Each even sample is a real part, and the next its imaginary part. */
INLINE void transform(const Lanes *samples, const float *window, Complex *points) {
    const int quarter = POINTS / 4;
    for (int k = 0; k < quarter; k++) {
        Complex windowed[4];
        for (int part = 0; part < 4; part++) {
            int n = 2 * (k + part * quarter);
            windowed[part] = (Complex){samples[n] * window[n], samples[n + 1] * window[n + 1]};
        }
        butterfly(windowed, 1, points + k, quarter, k * (FFT_SIZE / POINTS));
    }
    /* Each quarter is finished before the next, since it fits the first cache. */
    for (Complex *part = points; part < points + POINTS; part += quarter) {
        stage(part, quarter, 256);
        stage(part, quarter, 64);
        stage(part, quarter, 16);
        stage(part, quarter, 4);
    }
}

INLINE void store_magnitude(Complex value, Lanes *out) {
    Lanes square = value.re * value.re + value.im * value.im;
    float *lanes = (float *)out;
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = 0.5f * sqrtf(square[lane]);
}

/* Parts the spectra of the even and the odd samples, and joins them into that of all samples. */
INLINE void magnitudes(const Complex *points, Lanes *out) {
    for (int bin = 0; bin <= POINTS / 2; bin++) {
        Complex low = points[place_of_bin[bin]];
        Complex high = points[place_of_bin[(POINTS - bin) % POINTS]];
        Complex even = {low.re + high.re, low.im - high.im};
        Complex odd = {low.im + high.im, high.re - low.re};
        rotate(&odd, twiddles[bin]);
        store_magnitude((Complex){even.re + odd.re, even.im + odd.im}, out + bin);
        store_magnitude((Complex){even.re - odd.re, even.im - odd.im}, out + POINTS - bin);
    }
}

/* With x = m * 2^e and m within a factor sqrt(2) of 1, log(m) = 2 atanh((m - 1) / (m + 1)). */
INLINE void take_logarithm(Lanes *value) {
    const int32_t bits_of_root_half = 0x3F3504F3;
    const int mantissa_bits = 23;
    IntLanes is_silent = *value <= 0;
    IntLanes silence = (IntLanes)((Lanes){0} + SILENCE);
    IntLanes bits = (silence & is_silent) | ((IntLanes)*value & ~is_silent);
    IntLanes exponent = (bits - bits_of_root_half) >> mantissa_bits;
    Lanes mantissa = (Lanes)(bits - exponent * (1 << mantissa_bits));
    Lanes ratio = (mantissa - 1) / (mantissa + 1);
    Lanes square = ratio * ratio;
    Lanes series = 2 + square * (2.f / 3 + square * (2.f / 5 + square * (2.f / 7)));
    Lanes nan_or_zero = *value * 0; /* What is not finite must not come out as a number. */
    *value = __builtin_convertvector(exponent, Lanes) * (float)M_LN2 + ratio * series + nan_or_zero;
}

INLINE void mel_bins(const Job *job, const Lanes *magnitude, Lanes *out) {
    const float *weight = job->weights;
    for (Py_ssize_t bin = 0; bin < job->num_bins; bin++) {
        Lanes sum = {0};
        for (int k = job->spans[2 * bin]; k < job->spans[2 * bin + 1]; k++)
            sum += magnitude[k] * *weight++;
        out[bin] = sum;
    }
    for (Py_ssize_t bin = 0; bin < job->num_bins; bin++) take_logarithm(out + bin);
}

/* Fills `out` from `first` to `stop` with each lane's samples from `lane * lane_samples` on. */
INLINE void deal_samples(const Job *job, Py_ssize_t lane_samples, Py_ssize_t first,
                         Py_ssize_t stop, Lanes *out) {
    for (int lane = 0; lane < LANES; lane++) {
        Py_ssize_t n = first;
        Py_ssize_t offset = lane * lane_samples;
        Py_ssize_t audio_stop = Py_MIN(stop, job->num_samples - offset);
        for (; n < audio_stop; n++) out[n - first][lane] = job->samples[offset + n];
        for (; n < stop; n++) out[n - first][lane] = 0;
    }
}

/* Each lane takes an eighth of the frames, so that its next frame needs only a hop of new samples.
 * `scratch` holds 2 * FFT_SIZE samples, then the points, the magnitudes and the mel bins. */
INLINE void compute(const Job *job, Lanes *scratch) {
    Lanes *samples = scratch;
    Complex *points = (Complex *)(scratch + 2 * FFT_SIZE);
    Lanes *magnitude = scratch + 3 * FFT_SIZE;
    Lanes *mel = magnitude + POINTS + 1;
    Py_ssize_t lane_frames = (job->num_frames + LANES - 1) / LANES;
    Py_ssize_t lane_samples = lane_frames * job->hop;
    Py_ssize_t held_first = 0; /* `samples` holds those from this one up to `held_stop`. */
    Py_ssize_t held_stop = 0;

    for (Py_ssize_t frame = 0; frame < lane_frames; frame++) {
        Py_ssize_t first = frame * job->hop;
        if (first + FFT_SIZE > held_first + 2 * FFT_SIZE) {
            held_stop = Py_MAX(held_stop, first);
            Py_ssize_t num_kept = held_stop - first;
            if (num_kept) memmove(samples, samples + first - held_first, num_kept * sizeof(Lanes));
            held_first = first;
        }
        deal_samples(job, lane_samples, held_stop, first + FFT_SIZE,
                     samples + held_stop - held_first);
        held_stop = first + FFT_SIZE;

        transform(samples + first - held_first, job->window, points);
        magnitudes(points, magnitude);
        mel_bins(job, magnitude, mel);
        for (int lane = 0; lane < LANES && lane * lane_frames + frame < job->num_frames; lane++) {
            float *row = job->out + (lane * lane_frames + frame) * job->num_bins;
            for (Py_ssize_t bin = 0; bin < job->num_bins; bin++) row[bin] = mel[bin][lane];
        }
    }
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) static void compute_avx2(const Job *job, Lanes *scratch) {
    compute(job, scratch);
}
#endif

static void compute_for_this_processor(const Job *job, Lanes *scratch) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        compute_avx2(job, scratch);
        return;
    }
#endif
    compute(job, scratch);
}

static int spans_fit(const Job *job, Py_ssize_t num_weights) {
    for (Py_ssize_t bin = 0; bin < job->num_bins; bin++) {
        int32_t first = job->spans[2 * bin], stop = job->spans[2 * bin + 1];
        if (first < 0 || stop < first || stop > POINTS + 1) return 0;
        num_weights -= stop - first;
    }
    return num_weights == 0;
}

static PyObject *run(const Job *job, Py_ssize_t window_size, Py_ssize_t num_weights) {
    if (job->hop < 1 || window_size != FFT_SIZE || !spans_fit(job, num_weights)) {
        PyErr_SetString(PyExc_ValueError, "The hop, the window or the mel weights are not valid");
        return NULL;
    }
    size_t num_values = 3 * FFT_SIZE + POINTS + 1 + job->num_bins;
    Lanes *scratch = aligned_alloc(sizeof(Lanes), num_values * sizeof(Lanes));
    if (!scratch) return PyErr_NoMemory();
    Py_BEGIN_ALLOW_THREADS
    compute_for_this_processor(job, scratch);
    Py_END_ALLOW_THREADS
    free(scratch);
    Py_RETURN_NONE;
}

static PyObject *fill(PyObject *module, PyObject *args) {
    Py_buffer samples, window, spans, weights, out;
    Py_ssize_t hop;
    if (!PyArg_ParseTuple(args, "y*ny*y*y*w*", &samples, &hop, &window, &spans, &weights, &out))
        return NULL;
    Py_ssize_t num_bins = spans.len / (2 * sizeof(int32_t));
    Job job = {
        .samples = samples.buf,
        .num_samples = samples.len / sizeof(float),
        .hop = hop,
        .window = window.buf,
        .spans = spans.buf,
        .weights = weights.buf,
        .num_bins = num_bins,
        .out = out.buf,
        .num_frames = num_bins ? out.len / sizeof(float) / num_bins : 0,
    };
    PyObject *result = run(&job, window.len / sizeof(float), weights.len / sizeof(float));
    PyBuffer_Release(&samples);
    PyBuffer_Release(&window);
    PyBuffer_Release(&spans);
    PyBuffer_Release(&weights);
    PyBuffer_Release(&out);
    return result;
}

static PyMethodDef methods[] = {
    {"fill", fill, METH_VARARGS,
     "fill(samples, hop, window, spans, weights, out): writes the log-mel frames into out."},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_log_mel_kernel", NULL, 0, methods};

PyMODINIT_FUNC PyInit__log_mel_kernel(void) {
    fill_tables();
    return PyModule_Create(&definition);
}
