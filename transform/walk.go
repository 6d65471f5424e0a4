package transform

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
	"thresh/transform/api"
	"thresh/transform/chunk"
)

// part is a text that a step needs answered: its input, or one chunk of it.
type part struct {
	text string
	key  cache.Key
	size int // of its request, were it sent alone
	known
}

func (p *part) load(s *step) load {
	return load{p.size - s.overhead, utf8.RuneCountInString(p.text), api.EstimateTokens(p.text)}
}

// walker takes an item through the steps as far as known answers allow. It
// keeps nothing of the item: one that had to wait is simply walked again.
type walker struct {
	*ledger
	answers  *answers
	verdicts *verdicts
	output   lineReader

	input []byte
	// earlier is the item's line in the output, if it has one.
	earlier gjson.Result
	draft   draft
	parts   []part
	scratch []byte

	noText map[*step]*verdict
}

// begin loads an item for its first step.
func (w *walker) begin(it *item) (err error) {
	if w.input, err = w.read(it); err != nil {
		return err
	}
	w.draft.reset(w.input)
	w.earlier = gjson.Result{}
	if it.output.Length > 0 {
		line, err := w.output.Read(it.output)
		if err != nil {
			return err
		}
		w.earlier = jsonl.View(line)
	}
	return nil
}

// inputOf returns a step's input for the item as it stands.
func (w *walker) inputOf(s *step) string { return s.input.render(jsonl.View(w.draft.object)) }

// take does one step. Afterwards w.parts holds the step's parts, of which those
// without a result must be asked. If none is and there is no failure, the draft has the step's result.
func (w *walker) take(s *step, text string) (missing int, failure *verdict, err error) {
	w.parts = w.parts[:0]
	if text == "" {
		return 0, w.takeBlank(s), nil
	}
	origin := stamp{fingerprint: w.divide(s, text)}
	if earlier := w.earlierResult(s, origin.fingerprint); earlier.result != "" {
		w.takeWhole(s, origin.fingerprint, earlier)
		return 0, nil, nil
	}
	for i := range w.parts {
		p := &w.parts[i]
		if p.known, err = w.answers.lookup(s, p.key); err != nil {
			return 0, nil, err
		}
		if p.result == "" {
			missing++
		} else if origin.answered.IsZero() || p.answered.Before(origin.answered) {
			origin.answered = p.answered
		}
	}
	if missing == 0 {
		w.draft.add(s, w.assemble(s), origin)
		return 0, nil, nil
	}
	restored, err := w.answers.lookup(s, origin.fingerprint)
	if restored.result != "" {
		w.takeWhole(s, origin.fingerprint, restored)
		return 0, nil, nil
	}
	for i := range w.parts {
		if failure = w.obstacle(s, &w.parts[i]); failure != nil {
			break
		}
	}
	return missing, failure, err
}

func (w *walker) takeBlank(s *step) *verdict {
	if s.Optional {
		w.draft.add(s, []byte("null"), stamp{})
		return nil
	}
	if w.noText[s] == nil {
		w.noText[s] = localVerdict(s, api.NoText, fmt.Sprintf("the input (%s) is missing, null or blank", s.Input))
	}
	return w.noText[s]
}

func (w *walker) takeWhole(s *step, fingerprint cache.Key, whole known) {
	for i := range w.parts {
		w.parts[i].known = whole
	}
	w.draft.add(s, []byte(whole.result), stamp{fingerprint, whole.answered})
}

// divide sets w.parts, and returns the fingerprint of the result that they will make.
func (w *walker) divide(s *step, text string) cache.Key {
	texts := []string{text}
	if s.Chunk != nil {
		texts = chunk.Split(text, s.Chunk.Size, s.Chunk.Overlap)
	}
	w.scratch = append(w.scratch[:0], s.reading...)
	for _, text := range texts {
		key, size := s.endpoint.Identify(text)
		w.parts, w.scratch = append(w.parts, part{text: text, key: key, size: size}), append(w.scratch, key[:]...)
	}
	return api.Digest(w.scratch)
}

// earlierResult finds the step's result in the item's own line, which needs no cache.
func (w *walker) earlierResult(s *step, fingerprint cache.Key) known {
	if !w.earlier.Exists() {
		return known{}
	}
	origin := stampIn(w.earlier.Get(notesPath), s)
	if origin.fingerprint != fingerprint || s.expired(origin.answered, w.now) {
		return known{}
	}
	return known{result: w.earlier.Get(gjson.Escape(s.Name)).Raw, answered: origin.answered}
}

func (w *walker) assemble(s *step) []byte {
	if s.Chunk == nil {
		w.scratch = append(w.scratch[:0], w.parts[0].result...)
		return w.scratch
	}
	list := append(w.scratch[:0], '[')
	for _, p := range w.parts {
		list = append(jsonl.AppendString(append(list, `{"text":`...), p.text), `,"result":`...)
		list = append(append(list, p.result...), "},"...)
	}
	list[len(list)-1] = ']'
	w.scratch = list
	return list
}

// obstacle returns why a part without a result must not be asked, or nil.
func (w *walker) obstacle(s *step, p *part) *verdict {
	const remedy = "; split it with chunk, or raise the limit"
	switch {
	case p.result != "":
		return nil
	case p.failure != nil:
		return localVerdict(s, p.failure.Reason, p.failure.Message)
	case s.MaxInputBytes > 0 && len(p.text) > s.MaxInputBytes:
		return localVerdict(s, api.TooLarge, fmt.Sprintf("the input has %s, over max_input_bytes%s", words.Count(len(p.text), "byte"), remedy))
	case s.TokensPerMinute > 0 && s.promptTokens+api.EstimateTokens(p.text) > s.TokensPerMinute:
		return localVerdict(s, api.TooLarge, fmt.Sprintf("the input has about %s, over tokens_per_minute%s", words.Count(api.EstimateTokens(p.text), "token"), remedy))
	}
	if problem := s.endpoint.Unsendable(p.text); problem != "" {
		return localVerdict(s, api.BadInput, problem)
	}
	return w.verdicts.barring(s, p.key)
}

// todo lists the items that are not done: first those never tried, then those
// that failed, longest ago first, so that failing items never hide others.
func (w *walker) todo() []int32 {
	var untried, tried []int32
	for i := range w.items {
		switch it := &w.items[i]; {
		case it.done:
		case w.verdicts.byRev[it.rev] == nil:
			untried = append(untried, int32(i))
		default:
			tried = append(tried, int32(i))
		}
	}
	slices.SortStableFunc(tried, func(a, b int32) int {
		return w.verdicts.byRev[w.items[a].rev].time.Compare(w.verdicts.byRev[w.items[b].rev].time)
	})
	return append(untried, tried...)
}

// countHit adds a question that cost nothing to a step's summary.
func countHit(summary *pipeline.StepSummary, s *step, l load) {
	summary.CacheHits++
	summary.SavedCharacters += l.characters
	summary.SavedCost += s.Price.of(1/float64(s.batchSize), api.Usage{Characters: l.characters, InputTokens: s.promptTokens + l.tokens})
}
