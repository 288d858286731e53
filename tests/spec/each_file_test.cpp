#include "spec/sweeps/each_file.h"

#include "helpers.h"
#include "model/sweep.h"
#include "spec/jobs/begin.h"
#include "spec/sweeps/task_list.h"

namespace allot {
namespace {

std::string rows_of(std::string_view text, std::string_view job = {}) {
  const Tree lines = parse_each_file(text, Location::in("f.csv"), job);
  return join(lines.items(), "|", [](const Tree& line) {
    return join(parameters_in(line), " ", [](const auto& entry) { return entry.first + '=' + entry.second; });
  });
}

TEST(EachFile, ATableAsPeopleSaveItGivesTheSameTasks) {
  for (const auto* text :
       {"lr,bs\n0.1,32\n0.2,64\n", "Sweep of March\nlr,bs\n0.1,32\n0.2,64", "Sweep\n\nlr;bs\n0.1;32\n0.2;64",
        "Sweep;;\r\n;;\r\nlr;bs;\r\n0.1;32;\r\n0.2;64;\r\n", "# it's \"March, 2027\n#\nlr,bs\n0.1,32\n0.2,64",
        "sep=;\r\nlr;bs\r\n0.1;32\r\n0.2;64", "\"sep=|\"\nRun (2)\nlr|bs\n0.1|32\n0.2|64", ",lr,bs\n0,0.1,32\n1,0.2,64",
        ",Unnamed: 0,lr,bs\n0,0,0.1,32\n1,1,0.2,64", "# lr,bs\n0.1,32\n0.2,64",
        "lr,bs\n0.1,32\n\xEF\xBB\xBFlr,bs\n0.2,64", "lr\tbs\r0.1\t32\r0.2\t64"})
    EXPECT_EQ(rows_of(text), "bs=32 lr=0.1|bs=64 lr=0.2") << text;
}

TEST(EachFile, TextIsNotTakenForAHeader) {
  EXPECT_EQ(rows_of("model,opt\nvit,adam\ncnn,sgd"), "model=vit opt=adam|model=cnn opt=sgd");
  EXPECT_EQ(rows_of("cmd\na;b\nc;d"), "cmd=a;b|cmd=c;d");
  EXPECT_EQ(rows_of("learning rate,optim.eps\n0.1,1e-8"), "learning rate=0.1 optim.eps=1e-8");
}

TEST(EachFile, NumPysCommentIsTheHeader) {
  EXPECT_EQ(rows_of("# lr\n1.000000000000000056e-01\n2"), "lr=1.000000000000000056e-01|lr=2");
  EXPECT_EQ(rows_of("# a,b\nnan,inf\n-inf,1e999"), "a=nan b=inf|a=-inf b=1e999");
  EXPECT_EQ(rows_of("# model,lr\nresnet,0.1\nvit,0.2"), "lr=0.1 model=resnet|lr=0.2 model=vit");
  EXPECT_EQ(rows_of("# Monday\nmodel\nresnet"), "model=resnet");
}

TEST(EachFile, ALoneColumnKeepsEveryRow) {
  EXPECT_EQ(rows_of("\"\"\nlr\n0.1\n\"\"\n\n0.2\n"), "lr=0.1|lr=|lr=0.2");
  EXPECT_EQ(rows_of("colour\n\"#ff0000\"\nred"), "colour=#ff0000|colour=red");
  EXPECT_EQ(rows_of("data.path\na.wav\ndata/b.wav"), "data.path=a.wav|data.path=data/b.wav");
  EXPECT_EQ(rows_of("model\nmodel1\nmodel"), "model=model1|model=model");
  EXPECT_EQ(rows_of("sizes\n64 64\n32 32"), "sizes=64 64|sizes=32 32");
  EXPECT_EQ(rows_of("learning rate\n0.1"), "learning rate=0.1");
}

TEST(EachFile, TheFirstOfAListOfNamesIsTheHeaderOnlyIfSomethingShowsIt) {
  EXPECT_EQ(rows_of("base_model\nresnet"), "base_model=resnet");
  EXPECT_EQ(rows_of("NET\nresnet"), "NET=resnet");
  EXPECT_EQ(rows_of("net,\nresnet\nvit"), "net=resnet|net=vit");
  EXPECT_EQ(rows_of("net\nresnet", "train ${net}"), "net=resnet");
  for (const auto* text : {"net\nvit\nbert", "net,\nvit,", "# model\nresnet\nvit", "MNIST\nImageNet",
                           "gpt2\ngoogle/gemma", "A cat\nA dog"})
    EXPECT_THAT(refusal([&] { rows_of(text, "train $network"); }), HasSubstr("or be its first value")) << text;
}

TEST(EachFile, ACommaInAValueIsKeptWhereItIsNoDecimalMark) {
  EXPECT_EQ(rows_of("gpus;lr\n0,1;0.1"), "gpus=0,1 lr=0.1");
  EXPECT_EQ(rows_of("gpus,n\n\"0,1\",2"), "gpus=0,1 n=2");
  EXPECT_THAT(refusal([] { rows_of("lr;bs\n1;16\n0,1;32"); }), HasSubstr("f.csv:3: a comma in this row could be"));
}

TEST(EachFile, ALineThatCannotStandAloneIsRefused) {
  const auto read = [](const char* text) { return parse_command_file(text, Location::in("f.txt")).items().size(); };
  EXPECT_EQ(read("a 2>&1\nb & c & wait\necho '&'\necho \\&"), 4);
  for (const auto* text : {"a\nb &\nwait", "a\nb > log 2>&1& # second"})
    EXPECT_THAT(refusal([&] { read(text); }), HasSubstr("f.txt:2: this line ends in '&'")) << text;
  EXPECT_EQ(read("cd a && b\nX=1 c\nexport X=1; d\nsetup"), 4);
  for (const auto* text : {"#!/bin/sh\ncd logs\na", "a\nexport X=3", "a\nX=3"})
    EXPECT_THAT(refusal([&] { read(text); }), HasSubstr("f.txt:2: each line runs in a shell of its own")) << text;
}

TEST(EachFile, WhatIsAmbiguousOrWrongIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Sweep of March, second try\nlr,bs\n0.1,32", "f.csv:1: this line or line 2 could name the columns"},
      {"# model,opt\nresnet,adam\nvit,sgd", "f.csv:1: this comment or line 2 could name the columns"},
      {"a.ogg\nb.ogg", "f.csv:1: 'a.ogg' looks like a value"},
      {"a.flac\nb.wav", "add a line such as FILE"},
      {"data/a\ndata/b", "add a line such as FILE"},
      {"run1\nrun2", "add a line such as FILE"},
      {"lr,bs\n0.1,32\n#0.2,64", "f.csv:3: this row could be a comment or a task"},
      {"colour\n#ff0000", "quote its first value"},
      {"lr seed\n0.1 1\n0.2 2", "f.csv:1: spaces do not separate columns"},
      {"# lr seed\n1.0e-01 1.0e+00\n2.0e-01 2.0e+00", "delimiter=','"},
      {"My sweep\nlr\n0.1", "could name the columns"},
      {"0.1,32\n0.2,64", "f.csv:1: the first row must name each column"},
      {"# title\nlr,bs\n0.1,32\n0.2,64,1", "f.csv:4: this row has 3 values"},
      {"prompt\na cat, sitting\na dog, running", "f.csv:2: this row has 2 values"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { rows_of(each.first); }, testing::ThrowsMessage<InputError>(HasSubstr(each.second)));
}

TEST(Sweep, ALineWithBareVariablesIsShownItsForm) {
  EXPECT_THAT(refusal([] { job_of("each: [{lr: 1}]"); }), HasSubstr(R"({"env": {"lr": ...}})"));
}

TEST(Sweep, AGridsValuesAreCutOutsideBrackets) {
  const auto values_of = [](const std::string& text) {
    return job_of("grid: {x: \"" + text + "\"}").grid.at(0).values;
  };
  EXPECT_THAT(values_of("[1,2],[3,[4,5]], (6,7)"), ElementsAre("[1,2]", "[3,[4,5]]", "(6,7)"));
  EXPECT_THAT(values_of(R"(1\n2\r\n3\n)"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(values_of("a=1,b=2"), ElementsAre("a=1", "b=2"));
  for (const auto* text : {"1,2,bs=3,4", "1,2 bs=3,4", "1,2;bs=3"})
    EXPECT_THAT(refusal([&] { values_of(text); }), HasSubstr("--grid bs=")) << text;
  EXPECT_THAT(refusal([&] { values_of("[1,2"); }), HasSubstr("never closed"));
}

TEST(Sweep, AParameterThatWouldNotArriveGetsAWarning) {
  const auto warnings_of = [](const std::string& keys) {
    return read_job(document_of("grid: {lr: 1, batch-size: 2, optim.eps: 3, path: 4}\n" + keys)).warnings;
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"command: [x, $lr]", "write '${lr}'"},
      {"command: [x, '${LR}']", "write '${lr}'"},
      {"command: x $LR $LR", "write '${lr}'"},
      {"command: x ${batch-size}", "write '${batch_size}'"},
      {"command: [sh, -c, 'x ${optim.eps}']", "write '${optim_eps}'"}};
  for (const auto& [keys, words] : cases) EXPECT_THAT(warnings_of(keys), ElementsAre(HasSubstr(words))) << keys;
  for (const auto* keys : {"command: [x, '${lr}', '${batch-size}', $lrs, $]", "command: x $lr ${batch_size} ${PATH}",
                           "command: LR=$lr; x ${LR}", "command: x ${batch-size}\nexpand: true",
                           "command: [x, $lr, '${LR}']\nexpand: false"})
    EXPECT_THAT(warnings_of(keys), IsEmpty()) << keys;
}

TEST(Output, APathHasOnlyKnownForms) {
  EXPECT_EQ(job_of("output: a%%u-%j%A%t%a%x%N").output, "a%%u-%j%A%t%a%x%N");
  for (const std::string path : {"a%u", "a%j%4t", "a%", "a%%%"})
    EXPECT_THAT(refusal([&] { job_of("output: " + path); }), HasSubstr("means nothing in a path")) << path;
}

TEST(Output, TheDefaultByItsNameWritesNoFileAndSaysSo) {
  const JobReading reading = read_job(document_of("output: logs"));
  EXPECT_TRUE(reading.job.keep_logs);
  EXPECT_EQ(reading.job.output, "");
  EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("'logs/'")));
}

TEST(Sweep, OnlyWhatAShellRunsIsAScript) {
  const std::vector<std::pair<Strings, bool>> cases{{{"bash", "-c", "x"}, true},
                                                    {{"timeout", "5", "/bin/sh", "-ec", "x"}, true},
                                                    {{"bash", "-o", "pipefail", "-c", "x"}, true},
                                                    {{"bash", "-c", "--", "x"}, true},
                                                    {{"bash", "run.sh", "-c", "x"}, false},
                                                    {{"sh", "-c", "script", "x"}, false},
                                                    {{"python", "-c", "x"}, false}};
  for (const auto& [arguments, is_script] : cases)
    EXPECT_EQ(is_shell_script(arguments, arguments.size() - 1), is_script) << join(arguments, " ");
}

TEST(Begin, IsADelayOrATimeWithItsZone) {
  EXPECT_EQ(parse_begin("now").delay, 0s);
  EXPECT_EQ(parse_begin("now+1h30m").delay, 90min);
  EXPECT_EQ(format_time(parse_begin("2027-01-05T00:30+01:00").at), "2027-01-04T23:30:00Z");
  for (const auto* text : {"", "soon", "90", "18:00", "2027-01-05T09:00", "2027-02-30T09:00Z"})
    EXPECT_THROW(parse_begin(text), InputError) << text;
}

}  // namespace
}  // namespace allot
