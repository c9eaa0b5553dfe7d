// The workloads of timer_workloads.hpp and cron.cpp on Go's timers and robfig/cron.
// Usage: go_peers cancel, or go_peers cron EXPRESSIONS_FILE SECONDS
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron"
)

const timerCount = 1_000_000

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func scattered(index int, spanMs int64) time.Duration {
	return time.Duration(int64(index)*2_654_435_761%4_294_967_296%spanMs) * time.Millisecond
}

func nanosecondsToScheduleAndCancel() float64 {
	timers := make([]*time.Timer, timerCount)
	runtime.GC() // The last round's garbage is no part of this one.
	start := time.Now()
	for index := range timers {
		timers[index] = time.AfterFunc(time.Hour+scattered(index, 3_600_000), func() {})
	}
	for _, timer := range timers {
		timer.Stop()
	}
	return float64(time.Since(start)) / timerCount
}

func parseExpressions(path string) (schedules []cron.Schedule) {
	parser := cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	for _, line := range strings.Split(strings.TrimSpace(string(must(os.ReadFile(path)))), "\n") {
		schedules = append(schedules, must(parser.Parse(line)))
	}
	return schedules
}

func nanosecondsToNextFire(schedules []cron.Schedule, seconds float64) float64 {
	zone := must(time.LoadLocation("America/New_York"))
	calls := 0
	start := time.Now()
	for time.Since(start).Seconds() < seconds {
		for _, schedule := range schedules {
			for index := int64(0); index < 200; index++ {
				schedule.Next(time.Unix(1_800_000_000+index*157_679, 0).In(zone))
				calls++
			}
		}
	}
	return float64(time.Since(start)) / float64(calls)
}

func report(nanoseconds float64) {
	fmt.Printf("{\"ns\": %f}\n", nanoseconds)
}

func main() {
	switch os.Args[1] {
	case "cancel":
		for warmUps := 2; warmUps > 0; warmUps-- {
			nanosecondsToScheduleAndCancel()
		}
		report(nanosecondsToScheduleAndCancel())
	case "cron":
		report(nanosecondsToNextFire(parseExpressions(os.Args[2]), must(strconv.ParseFloat(os.Args[3], 64))))
	default:
		log.Fatal("unknown mode ", os.Args[1])
	}
}
