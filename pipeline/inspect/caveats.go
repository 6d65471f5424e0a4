package inspect

import (
	"os"
	"slices"

	"thresh/pipeline"
	"thresh/pipeline/words"
)

// outputState is what the latest run on the job's output says of it.
type outputState struct {
	// tidy means that the file is as that run left it, with each id once.
	tidy                         bool
	gone, stale, failed, pending int
	inputChanged                 bool
}

func readOutputState(job Job, status *Status, size int64) outputState {
	for _, recorded := range slices.Backward(status.History) {
		run, isTransform := recorded.(*pipeline.TransformSummary)
		if !isTransform || run.Flag("--output") != "" && run.Flag("--output") != "-" {
			continue
		}
		input, err := os.Stat(job.Input)
		return outputState{
			tidy:         run.OutputBytes == size && size > 0,
			gone:         run.Gone,
			stale:        run.Stale,
			failed:       run.Failed,
			pending:      run.Pending,
			inputChanged: err == nil && run.Flag("--input") == "" && input.ModTime().After(run.Ended()),
		}
	}
	return outputState{}
}

// Caveats says, after a walk, what a reader might wrongly take the items to include.
func (items *Items) Caveats(job Job) (caveats []string) {
	var unfinished tally
	unfinished.add(items.state.stale, "stale")
	unfinished.add(items.state.failed, "failed")
	unfinished.add(items.state.pending, "pending")
	if unfinished != nil {
		caveats = append(caveats, unfinished.within("not every item is up to date: ", "; see "+job.Command("status")))
	}
	if items.state.inputChanged {
		caveats = append(caveats, "the input has changed since the last transform")
	}
	if items.goneLeftOut > 0 {
		caveats = append(caveats, "left out "+words.Count(items.goneLeftOut, "gone item")+"; --all has them")
	}
	return caveats
}
